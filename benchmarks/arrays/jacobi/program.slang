import arrays;

export NDArray<float, 2> jacobi(NDArray<float, 2> u, int steps) {
    let rows = u.size(0);
    let columns = u.size(1);
    for (int step = 0; step < steps; step++) {
        u = tabulate(rows, columns, (int i, int j) => {
            if (i == 0 || j == 0 || i == rows - 1 || j == columns - 1)
                return u[i, j];
            return 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]);
        });
    }
    return u;
}
