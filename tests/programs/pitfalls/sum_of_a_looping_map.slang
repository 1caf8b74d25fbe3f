// A sum over a map whose function loops for as long as its element needs: whole, along rows, and nested.
// set given = [1, 6, 25, 2, 9, 27, 97]
// expect few = [280]
// expect many = [425139]
// expect rows = [646, 811, 1233, 667, 845, 1414, 1895]
// expect ragged = [3805]
// run: -D LOADED=0
// run: -D LOADED=1
import arrays;

uniform NDArray<int, 1> given;

int collatzSteps(int n)
{
    int steps = 0;
    for (; n != 1; steps++)
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;
}

export void sums(out int few, out int many, out NDArray<int, 1> rows, out int ragged)
{
    int constants[] = { 1, 6, 25, 2, 9, 27, 97 };
#if LOADED
    let starts = given;
#else
    let starts = asArray(constants);
#endif
    let steps = (int n) => collatzSteps(n);
    few = sum(map(starts, steps));
    many = sum(map(expandDims(starts, 1) + iota(1000), steps));
    rows = sum(map(expandDims(starts, 1) + iota(37), steps), 1);
    ragged = sum(map(starts, (int n) => sum(map(iota(n) + 1, steps))));
}
