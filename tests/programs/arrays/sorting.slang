// Each way of sorting: by rank in short rows, by bytes in long ones, and by merging.
// run:
import arrays;

uniform int longest = 1301;
uniform int cases = 6;

let inf = 1.0 / 0.0;
float odd[9] = { 2, asfloat(0xffc00000u), -inf, 0.0, -3, asfloat(0x7fc00000u), inf, -0.0, 1e-30 };
print(sort(asArray(odd)).slice(0, 7) == asArray(odd)[2]);
print(isnan(sort(asArray(odd))));
print(argsort(asArray(odd)));
// prints: [true, false, false, false, false, false, false]
// prints: [false, false, false, false, false, false, false, true, true]
// prints: [2, 4, 3, 7, 8, 0, 6, 1, 5]

// Each row is the numbers below its width, less half of that, in another order.
NDArray<int, 2> shuffled(int rows, int width) {
    return tabulate(rows, width, (int i, int j) => (j * 7919 + 31 * i) % width - width / 2);
}

int widths[6] = { 0, 1, 37, 256, 257, longest };
int wrong = 0;
for (int k = 0; k < cases; k++) {
    let width = widths[k];
    let rows = stored(shuffled(3, width));
    let ordered = tabulate(3, width, (int i, int j) => j - width / 2);
    wrong += countTrue(sort(rows) != ordered);
    wrong += countTrue(sort(astype<float>(rows) / 8.0) != astype<float>(ordered) / 8.0);
    wrong += countTrue(sort(rows, (int a, int b) => a > b) != reverse(ordered, 1));

    // With five keys, a stable sort lists the indices of each key in turn.
    let keys = tabulate(2, 5 * width, (int i, int j) => 1000 * (j % 5) - 2000);
    let stable = tabulate(2, 5 * width, (int i, int j) => j % width * 5 + j / width);
    wrong += countTrue(argsort(keys) != stable);
    let numbers = tabulate(2, 5 * width, (int i, int j) => j);
    wrong += countTrue(sort(numbers, (int a, int b) => a % 5 < b % 5) != stable);
}
printf("%d wrong\n", wrong);
// prints: 0 wrong

// run: --workers 3 --set longest=70001
// devices: cpu
// prints: [true, false, false, false, false, false, false]
// prints: [false, false, false, false, false, false, false, true, true]
// prints: [2, 4, 3, 7, 8, 0, 6, 1, 5]
// prints: 0 wrong
