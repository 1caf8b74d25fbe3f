// A float sum's tree depends on its length alone, and is as accurate as NumPy's.
// run: --workers 1
// prints: 0 differ
// prints: accurate
// run: --workers 5
// prints: 0 differ
// prints: accurate
import arrays;

float noise(int i) { return sin(float(i)) * 1000 + 0.1; }

int lengths[6] = { 7, 40, 100, 700, 2048, 20011 };
int differ = 0;
for (int k = 0; k < 6; k++) {
    let row = stored(tabulate(lengths[k], noise));
    let rows = stored(tabulate(2, row.size(), (int i, int j) => row[j]));
    let columns = stored(transpose(rows));
    // By many waves, by one wave, and by one thread.
    let whole = sum(row);
    differ += countTrue(sum(rows, 1) != whole) + countTrue(sum(columns, 0) != whole);
}
printf("%d differ\n", differ);

// The worst of NumPy's three sums is out by 1.49e-7 of itself, and that of a plain loop by 1e-2.
int counts[3] = { 300000, 1000000, 1048576 };
double worst = 0;
for (int k = 0; k < 3; k++)
    worst = max(worst, abs(double(sum(full(counts[k], 0.1))) / (counts[k] * double(0.1f)) - 1));
if (worst < 1.49e-7)
    printf("accurate\n");
