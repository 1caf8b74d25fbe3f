// A stencil with a fixed border, on a grid wide enough to have an interior.
// run:
import arrays;

let rows = 5;
uniform int columns = 300;

var u = tabulate(rows, columns, (int i, int j) => i * i + j * j);
for (int step = 0; step < 2; step++) {
    let height = u.size(0);
    u = tabulate(height, columns, (int i, int j) => {
        if (i == 0 || j == 0 || i == height - 1 || j == columns - 1)
            return u[i, j];
        return (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]) / 4;
    });
}

// The mean of the neighbours of i^2 + j^2 is one more than it. Beside the border, the second step rounds down.
let added = u - tabulate(rows, columns, (int i, int j) => i * i + j * j);
print(sum(added, 1));
// prints: [0, 298, 594, 298, 0]
