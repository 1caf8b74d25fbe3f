// Conway's Life as a script: a glider crosses a small torus.
//
//     raddle run examples/life.slang --set steps=8

import arrays;

uniform int steps = 4;
let side = 5;

NDArray<int, 2> next(NDArray<int, 2> cells) {
    let around = tabulate(side, side, (int i, int j) => {
        return sum(tabulate(9, (int k) => cells[(i + k / 3 + side - 1) % side, (j + k % 3 + side - 1) % side]));
    });
    return astype<int>(around == 3 || around - cells == 3);
}

int2 glider[5] = { { 0, 1 }, { 1, 2 }, { 2, 0 }, { 2, 1 }, { 2, 2 } };
let places = map(asArray(glider), (int2 cell) => cell.x * side + cell.y);
var cells = reshape(histogram(side * side, places), side, side);

for (int step = 0; step < steps; step++)
    cells = next(cells);

print(cells);
printf("%d cells are alive\n", sum(cells));
