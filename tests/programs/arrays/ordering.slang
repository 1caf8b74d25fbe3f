// Scans, filters, scatters, histograms and sorts.
// run:
import arrays;

int data[8] = { 3, 1, 4, 1, 5, 9, 2, 6 };
let x = asArray(data);

print(cumsum(x));
print(scan(x, 4, (int a, int b) => max(a, b)));
print(flatten(cumsum(reshape(x, 2, 4), 1)));
print(filter(x, (int v) => v > 2));
print(filter(x, (int v) => v > 20));
// prints: [3, 4, 8, 9, 14, 23, 25, 31]
// prints: [4, 4, 4, 4, 5, 9, 9, 9]
// prints: [3, 4, 8, 9, 5, 14, 16, 22]
// prints: [3, 4, 5, 9, 6]
// prints: []

print(histogram(6, x));
print(histogram(3, x % 3, astype<float>(x) / 2.0));
print(scatter(full(6, -1), x, iota(8)));
print(scatter(full(3, 1), x % 3, x, (int a, int b) => a * b));
// prints: [0, 2, 1, 1, 1, 1]
// prints: [9, 3, 3.5]
// prints: [-1, 3, 6, 0, 2, 4]
// prints: [162, 4, 10]

print(sort(x));
print(argsort(x));
print(flatten(sort(reshape(x, 2, 4), (int a, int b) => a > b)));
// prints: [1, 1, 2, 3, 4, 5, 6, 9]
// prints: [1, 3, 6, 0, 2, 4, 7, 5]
// prints: [4, 3, 1, 1, 9, 6, 5, 2]

// Long enough for several chunks. 7919 and 2203 are coprime, so this is a permutation.
let n = 2203;
let shuffled = iota(n) * 7919 % n;
let sums = cumsum(iota(n));
printf("%d", countTrue(sums != iota(n) * (iota(n) + 1) / 2));
printf(" %d", countTrue(sort(shuffled) != iota(n)));
printf(" %d", countTrue(filter(iota(n), iota(n) % 3 == 0) != iota(735) * 3));
printf(" %d", countTrue(gather(scatter(full(n, 0), shuffled, iota(n)), shuffled) != iota(n)));
printf(" %d\n", countTrue(histogram(10, shuffled.slice(0, 0)) != 0) + countTrue(histogram(7, iota(7000) % 7) != 1000));
// prints: 0 0 0 0 0
