// A thread that takes several rows gives each what it would have had alone.
// run: --set m=1
// prints: 0 0 0 0 0
// run: --set m=13
// prints: 0 0 0 0 0
// run: --set m=16 --set k=70
// prints: 0 0 0 0 0
import arrays;

uniform int m;
uniform int k = 9;
let n = 37;

let a = stored(tabulate(m, k, (int i, int p) => i + p));
let b = stored(tabulate(k, n, (int p, int j) => j - p));
// The sum of (i + p)(j - p) for p below some count.
int closed(int i, int j, int count) {
    return i * j * count + (j - i) * count * (count - 1) / 2 - (count - 1) * count * (2 * count - 1) / 6;
}
let product = tabulate(m, n, (int i, int j) => closed(i, j, k));

let reduced = stored(tabulate(m, n, (int i, int j) => sum(a.row(i) * b.column(j))));
printf("%d", countTrue(reduced != product));

let looped = stored(tabulate(m, n, (int i, int j) => {
    int total = 0;
    for (int p = 0; p < k; p++)
        total += a[i, p] * b[p, j];
    return total;
}));
printf(" %d", countTrue(looped != product));

// Rows that take different branches, and that leave at different times.
let branching = stored(tabulate(m, n, (int i, int j) => {
    int total = 0;
    for (int p = 0; p < k; p++) {
        let factor = b[p, j];
        if (p < i)
            total += a[i, p] * factor;
    }
    return total;
}));
let triangle = tabulate(m, n, (int i, int j) => closed(i, j, min(i, k)));
printf(" %d", countTrue(branching != triangle));
let leaving = stored(tabulate(m, n, (int i, int j) => {
    int total = 0;
    for (int p = 0; p < min(i, k); p++)
        total += a[i, p] * b[p, j];
    return total;
}));
printf(" %d", countTrue(leaving != triangle));

// An operator with two values. The greatest of (i + p) - |j - p| comes first at p = j.
let best = stored(tabulate(m, n, (int i, int j) => argmax(a.row(i) - abs(b.column(j)))));
printf(" %d\n", countTrue(best != tabulate(m, n, (int i, int j) => min(j, k - 1))));
