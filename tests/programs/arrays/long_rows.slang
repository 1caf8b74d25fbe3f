// Scans and reductions along axes that are long enough to be cut up.
// run:
// prints: 0 0 0 0 0 0
import arrays;

uniform int n = 8301;

let rows = stored(tabulate(3, n, (int i, int j) => i + j));
let columns = stored(transpose(rows));
let prefixes = tabulate(3, n, (int i, int j) => i * (j + 1) + j * (j + 1) / 2);
printf("%d", countTrue(cumsum(rows, 1) != prefixes));
printf(" %d", countTrue(cumsum(columns, 0) != transpose(prefixes)));
printf(" %d", countTrue(scan(rows % 1500, 1, 0, (int a, int b) => max(a, b)) != min(rows, 1499)));
printf(" %d", countTrue(sum(rows, 1) != prefixes.column(n - 1)));
printf(" %d", countTrue(sum(columns, 0) != prefixes.column(n - 1)));
printf(" %d\n", countTrue(argmax(columns % 8000, 0) != 7999 - iota(3)));
