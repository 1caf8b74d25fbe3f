// An index out of range gives zero, whether or not the array is ever stored.
// run:
// set a = [[1, 2], [3, 4]]
// expect result = [12, 0, 0]
import arrays;

export NDArray<int, 1> beyond(NDArray<int, 2> a) {
    let b = a + 8;
    return tabulate(3, (int i) => a[0, i + 1] + b[0, i + 1]); // finding: out-of-bounds
}
