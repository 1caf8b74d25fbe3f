// Each row of a thread that takes several makes its own assertions.
// run: --set wrong=2
// fails: the third row
// run: --set wrong=16
// prints: 320064
import arrays;

uniform int k = 9;
uniform int wrong;

let a = stored(tabulate(16, k, (int i, int p) => i + p));
let products = stored(tabulate(16, 16, (int i, int j) => {
    assert(i != wrong, "the third row");
    return sum(a.row(i) * a.row(j));
}));
let total = sum(products);
if (wrong == 16)
    printf("%d\n", total);
