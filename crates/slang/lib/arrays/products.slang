//! Products of vectors and matrices.

T dot<T>(NDArray<T, 1> a, NDArray<T, 1> b) {
    if (__shape(a).at[0] != __shape(b).at[0])
        __fail("the shapes $ and $ do not match", a, b);
    return sum(__tabulate(__shape(a), (__Axes<1> i) => __get(a, i) * __get(b, i)));
}

// How many products each element of a matrix product has.
__Size __innerSize<T, let R : int, let S : int>(NDArray<T, R> a, NDArray<T, S> b) {
    if (__shape(a).at[R - 1] != __shape(b).at[S > 1 ? S - 2 : 0])
        __fail("the shapes $ and $ cannot be multiplied", a, b);
    return __shape(a).at[R - 1];
}

NDArray<T, 1> matmul<T>(NDArray<T, 2> a, NDArray<T, 1> x) {
    let inner = __axes(__innerSize(a, x));
    return __along(a, 1, (NDArray<T, 1> row) => sum(__tabulate(inner, (__Axes<1> k) => __get(row, k) * __get(x, k))));
}

NDArray<T, 1> matmul<T>(NDArray<T, 1> x, NDArray<T, 2> b) {
    let inner = __axes(__innerSize(x, b));
    return __along(b, 0, (NDArray<T, 1> column) => sum(__tabulate(inner, (__Axes<1> k) => __get(x, k) * __get(column, k))));
}

struct __Column<T, let N : int> {
    T rows[N];
}

// The product in tiles of N x 64, by column of tiles, row of tiles, column and row. A thread keeps
// one column of a tile in registers. The operands are first laid out in the order of their use.
NDArray<T, 4> __tiles<let N : int, T>(NDArray<T, 2> a, NDArray<T, 2> b, __Size inner) {
    let down = __Size((__UnsignedSize(__shape(a).at[0]) + (N - 1)) / N);
    let across = __Size((__UnsignedSize(__shape(b).at[1]) + 63) / 64);
    let left = stored(__tabulate(__axes(down, inner), (__Axes<2> i) => {
        __Column<T, N> column = {};
        [ForceUnroll] for (int row = 0; row < N; row++)
            column.rows[row] = __get(a, __axes(i.at[0] * N + row, i.at[1]));
        return column;
    }));
    let right = stored(__tabulate(__axes(across, inner, 64), (__Axes<3> i) => __get(b, __axes(i.at[1], i.at[0] * 64 + i.at[2]))));
    let tiles = __tabulate(__axes(across, down, 64), (__Axes<3> i) => {
        __Column<T, N> totals = {};
        for (var k = __UnsignedSize(0); k < __UnsignedSize(inner); k++) {
            let column = __get(left, __axes(i.at[1], __Size(k)));
            let factor = __get(right, __axes(i.at[0], __Size(k), i.at[2]));
            [ForceUnroll] for (int row = 0; row < N; row++)
                totals.rows[row] = column.rows[row] * factor + totals.rows[row];
        }
        return totals;
    });
    return __storedAs<T>(tiles, __axes(across, down, 64, N));
}

// Each element adds its products in order, as in a BLAS, and so has the same bits with or without tiles.
NDArray<T, 2> matmul<T>(NDArray<T, 2> a, NDArray<T, 2> b) {
    let inner = __innerSize(a, b);
    let tiles = __tiles<(sizeof(T) > 4 ? 3 : 6)>(a, b, inner);
    let hasTiles = __isOnHost();
    return __tabulate(__axes(__shape(a).at[0], __shape(b).at[1]), (__Axes<2> i) => {
        let row = __UnsignedSize(i.at[0]);
        let height = __UnsignedSize(__shape(tiles).at[3]);
        var total = T(0);
        if (hasTiles)
            total = __get(tiles, __axes(i.at[1] >> 6, __Size(row / height), i.at[1] & 63, __Size(row % height)));
        else {
            for (var k = __UnsignedSize(0); k < __UnsignedSize(inner); k++)
                total = __get(a, __axes(i.at[0], __Size(k))) * __get(b, __axes(__Size(k), i.at[1])) + total;
        }
        return total;
    });
}

// Stacks of matrices, along the first axis. A stack of one stretches.
NDArray<T, 3> matmul<T>(NDArray<T, 3> a, NDArray<T, 3> b) {
    let inner = __innerSize(a, b);
    let left = __shape(a).at[0];
    let right = __shape(b).at[0];
    if (left != right & left != 1 & right != 1)
        __fail("the shapes $ and $ cannot be multiplied", a, b);
    return __tabulate(__axes(__broadcast(left, right), __shape(a).at[1], __shape(b).at[2]), (__Axes<3> i) => {
        var total = T(0);
        for (var k = __UnsignedSize(0); k < __UnsignedSize(inner); k++) {
            let x = __get(a, __axes(__stretch(i.at[0], left), i.at[1], __Size(k)));
            total = x * __get(b, __axes(__stretch(i.at[0], right), __Size(k), i.at[2])) + total;
        }
        return total;
    });
}

NDArray<T, 3> matmul<T>(NDArray<T, 3> a, NDArray<T, 2> b) {
    __innerSize(a, b);
    let rows = reshape(a, a.size64(0) * a.size64(1), a.size64(2));
    return reshape(matmul(rows, b), a.size64(0), a.size64(1), b.size64(1));
}

NDArray<T, 3> matmul<T>(NDArray<T, 2> a, NDArray<T, 3> b) { return matmul(expandDims(a, 0), b); }
