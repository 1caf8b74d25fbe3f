import arrays;

print(map(iota(3), x => 2 * x)); // error: as in `(int x) => …`
