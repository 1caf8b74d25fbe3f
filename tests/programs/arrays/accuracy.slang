// A float sum's tree depends on its length alone, and is as accurate as NumPy's.
// run: --workers 1
// prints: 0 differ
// prints: accurate
// run: --workers 5
// prints: 0 differ
// prints: accurate
import arrays;

float noise(int i) { return sin(float(i)) * 1000 + 0.1; }

int lengths[6] = { 7, 40, 100, 700, 1024, 20011 };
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

// NumPy's sum is out by 6.4e-8 of it, and a plain loop's by 1e-2.
let error = double(sum(full(1000000, 0.1))) / (1000000 * double(0.1)) - 1;
if (abs(error) < 6.4e-8)
    printf("accurate\n");
