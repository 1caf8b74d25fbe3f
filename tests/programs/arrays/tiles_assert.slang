// Each row of a thread that takes several makes its own assertions.
// run:
// fails: the third row
// prints: 320064
import arrays;

uniform int k = 9;

let a = stored(tabulate(16, k, (int i, int p) => i + p));
let products = stored(tabulate(16, 16, (int i, int j) => {
    assert(i != 2, "the third row");
    return sum(a.row(i) * a.row(j));
}));
printf("%d\n", sum(products));
