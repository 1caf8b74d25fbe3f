// Array code inside array code, loops, branches and functions.
// run:
import arrays;

let a = tabulate(3, 4, (int i, int j) => (5 * i + 3 * j) % 7);

// Each thread stores arrays of its own.
print(tabulate(3, (int i) => sort(a.row(i))[2] * 100 + cumsum(a.row(i))[2]));
print(tabulate(3, (int i) => filter(a.row(i), (int v) => v > 2).size()));
// prints: [309, 410, 511]
// prints: [2, 2, 3]

// More of them than the first arena holds.
printf("%lld\n", sum(tabulate(400, (int i) => cumsum(full(100, vector<int64_t, 4>(i)))[99].w)));
// prints: 7980000

// A reduction for each row, and one for each column, inside a loop over both.
print(flatten(tabulate(2, 3, (int i, int j) => sum(a.row(i) - max(a.row(i))) * 100 - max(a.column(j)))));
// prints: [-1305, -1306, -1306, -1005, -1006, -1006]

// Carried through a loop, changing size, and chosen by a branch.
var grown = iota(1);
for (int step = 0; step < 3; step++)
    grown = step == 1 ? reverse(grown) : concat(grown, grown + 10);
print(grown);
// prints: [10, 0, 20, 10]

// Each trip needs the two before it.
var older = full(2, 0);
var newer = iota(2) + 1;
while (max(newer) < 100) {
    let next = older + newer;
    older = newer;
    newer = next;
}
print(concat(older, newer));
// prints: [34, 68, 55, 110]

[noinline] NDArray<T, 1> doubled<T : __BuiltinArithmeticType>(NDArray<T, 1> x) { return x + x; }

print(doubled(doubled(iota(3))));
print(tabulate(3, (int i) => sum(doubled(a.row(i)))));
// prints: [0, 4, 8]
// prints: [22, 20, 32]

print(flatten(matmul(a, transpose(a))));
print(matmul(a, iota(4)));
print(matmul(iota(3), a));
// prints: [49, 27, 40, 27, 42, 29, 40, 29, 74]
// prints: [21, 9, 25]
// prints: [11, 13, 8, 10]

// Tiles that overhang, against the same product in a thread.
let left = tabulate(13, 21, (int i, int j) => sin(float(21 * i + j)));
let right = tabulate(21, 70, (int i, int j) => cos(float(70 * i + j)));
let whole = matmul(left, right);
printf("%d\n", sum(tabulate(13, (int i) => countTrue(matmul(left.slice(i, i + 1), right) != whole.slice(i, i + 1)))));
// prints: 0

// A function that prints runs once for each index, and its lines come in order.
let loud = tabulate(2, (int i) => {
    printf("element %d\n", i);
    return i;
});
printf("%d\n", sum(loud) + max(loud));
// prints: element 0
// prints: element 1
// prints: 2
