// Sizes of 1 stretch, and missing axes are added in front, whether or not the compiler sees them.
import arrays;

// run: --entry add
// set a = [[1, 2, 3], [4, 5, 6]]
// set b = [[10, 20, 30], [40, 50, 60]]
// expect result = [[11, 22, 33], [44, 55, 66]]

// run: --entry add
// set a = [[1], [2]]
// set b = [[10, 20, 30]]
// expect result = [[11, 21, 31], [12, 22, 32]]

// run: --entry add
// set a = [[1]]
// set b = [[], []]
// expect result = []

// run: --entry add
// set a = [[1, 2, 3], [4, 5, 6]]
// set b = [[1, 2], [3, 4]]
// fails: the shapes (2, 3) and (2, 2) do not match
export NDArray<int, 2> add(NDArray<int, 2> a, NDArray<int, 2> b) { return a + b; }

// run: --entry chain
// set a = [2]
// set b = [1, 2, 3]
// set c = [[1], [10]]
// expect result = [[9, 16, 25], [63, 88, 115]]
export NDArray<int, 2> chain(NDArray<int, 1> a, NDArray<int, 1> b, NDArray<int, 2> c) {
    let d = a + b;
    return d * (a * c + b);
}

// run: --entry centred
// set a = [[1, 2, 3], [10, 20, 60]]
// expect result = [[-1, 0, 1], [-20, -10, 30]]
export NDArray<float, 2> centred(NDArray<float, 2> a) { return a - expandDims(mean(a, 1), 1); }

// run: --entry nested
// set a = [[1, 2, 3], [4, 5, 6]]
// set b = [1, 2]
// fails: the shapes (3) and (2) do not match
export NDArray<int, 1> nested(NDArray<int, 2> a, NDArray<int, 1> b) {
    return tabulate(a.size(0), (int i) => sum(a.row(i) * b));
}

// run: --entry intrinsics
// set x = [-4, 0.25, 9]
// expect result = [2, 1.75, 5]
export NDArray<float, 1> intrinsics(NDArray<float, 1> x) {
    return sqrt(abs(x)) + clamp(x, 0.0, 1.0) + astype<float>(x > 0.0 && !isnan(x));
}

// run: --entry narrow
// set x = [1, 200]
// expect result = [3, 145]
export NDArray<uint8_t, 1> narrow(NDArray<uint8_t, 1> x) { return 2 * x + 1; }

// run: --entry halved
// set x = [1]
// fails: convert the array first
export NDArray<int, 1> halved(NDArray<int, 1> x) { return x * 0.5; }

// Short rows, as one flat loop and as broadcast.
// run: --entry scaled
// set a = [[1, 2], [3, 4], [5, 6]]
// set b = [[1, 10], [2, 20], [3, 30]]
// expect result = [[2, 22], [9, 84], [20, 186]]

// run: --entry scaled
// set a = [[1, 2], [3, 4], [5, 6]]
// set b = [[1], [2], [3]]
// expect result = [[2, 4], [9, 12], [20, 24]]
export NDArray<float, 2> scaled(NDArray<float, 2> a, NDArray<float, 2> b) { return a * b + a; }
