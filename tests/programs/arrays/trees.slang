// A float sum's tree depends on its length alone.
// run:
// prints: 0 differ
// run: --workers 5 --set longest=200003
// devices: cpu
// prints: 0 differ
import arrays;

uniform int longest = 3011;

float noise(int i) { return sin(float(i)) * 1000 + 0.1; }

int lengths[7] = { 7, 47, 48, 100, 700, 2048, longest };
int differ = 0;
for (int k = 0; k < 7; k++) {
    let row = stored(tabulate(lengths[k], noise));
    let rows = stored(tabulate(2, row.size(), (int i, int j) => row[j]));
    let columns = stored(transpose(rows));
    // By many waves, by one wave, and by one thread.
    let whole = sum(row);
    differ += countTrue(sum(rows, 1) != whole) + countTrue(sum(columns, 0) != whole);
}
printf("%d differ\n", differ);
