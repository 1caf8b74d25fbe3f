// Whole and along an axis, at lengths on each side of every change in a reduction's tree.
// run:
import arrays;

// Composing affine maps is associative but does not commute.
uint2 compose(uint2 f, uint2 g) { return uint2(f.x * g.x, f.y * g.x + g.y); }

uint2 affine(int i) { return uint2(2 * i + 3, i * i); }

int lengths[16] = { 0, 1, 2, 8, 9, 16, 31, 33, 255, 257, 1023, 1024, 1025, 1500, 2049, 16385 };
int wrong = 0;
for (int k = 0; k < 16; k++) {
    let n = lengths[k];
    var composed = uint2(5, 7);
    var total = 0;
    for (int i = 0; i < n; i++) {
        composed = compose(composed, affine(i));
        total += i % 7;
    }
    wrong += int(any(reduce(tabulate(n, affine), uint2(5, 7), compose) != composed));
    wrong += int(sum(iota(n) % 7) != total);
    wrong += int(sum(astype<float>(iota(n) % 7)) != total);
}
printf("%d wrong\n", wrong);
// prints: 0 wrong

// The start is used once.
printf("%d\n", reduce(full(5000, 1), 100, (int x, int y) => x + y));
// prints: 5100

let a = tabulate(3, 4, (int i, int j) => float((5 * i + 3 * j) % 7));
print(sum(a, 0));
print(sum(a, -1));
print(maxAlong(a, 1));
print(argmin(a, 0));
print(argmax(a, 1));
// prints: [8, 10, 12, 7]
// prints: [11, 10, 16]
// prints: [6, 5, 6]
// prints: [0, 1, 2, 1]
// prints: [2, 0, 1]
printf("%g %g %g %d %d %d\n", sum(a), min(a), product(a.row(2)), argmax(a), countTrue(a > 4.0), int(all(a < 7.0)));
// prints: 37 0 180 2 4 1

// A NaN wins, and nothing has no extremes.
let nan = asfloat(0x7fc00000u);
let spoilt = tabulate(1000, (int i) => i == 600 || i == 900 ? nan : float(i));
printf("%d %d %d\n", int(isnan(max(spoilt))), argmin(spoilt), argmax(spoilt.slice(0, 0)));
// prints: 1 600 -1
