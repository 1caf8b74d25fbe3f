// What cannot be done stops the program, and says why.
import arrays;

// run: --entry sized --set n=-3
// fails: an array cannot have the size -3
export int sized(int n) { return sum(iota(n)); }

// run: --entry reshaped --set n=4
// fails: an array of shape (6) cannot take the shape (4, 1)
export NDArray<int, 2> reshaped(int n) { return reshape(iota(6), n, -1); }

// run: --entry multiplied --set n=4
// fails: the shapes (2, 3) and (4, 2) cannot be multiplied
export NDArray<int, 2> multiplied(int n) { return matmul(full(2, 3, 1), full(n, 2, 1)); }

// run: --entry axis --set n=2
// fails: an array of rank 2 has no axis 2
export NDArray<int, 1> axis(int n) { return sum(full(2, 3, 1), n); }

// run: --entry huge --set n=2000000000
// fails: cannot allocate
export NDArray<int, 3> huge(int n) { return full(n, n, n, 1); }

static int counter;

// run: --entry racing --set n=4
// fails: array code cannot write a variable from outside it
export int racing(int n) { return sum(tabulate(n, (int i) => counter++)); }

// run: --entry jagged --set n=4
// fails: an array's elements must be plain data
export int jagged(int n) { return tabulate(n, (int i) => iota(i))[2][1]; }

// run: --entry waving
// fails: only a kernel has threads, waves and groups
export int waving() { return WaveActiveSum(1); }

// run: --entry pair --print result
// fails: the outputs are `result._0`, `result._1`
export Tuple<NDArray<int, 1>, int> pair() { return makeTuple(iota(2), 3); }

// run: --entry allocating --threads 1
// fails: a kernel's thread cannot allocate
[numthreads(1, 1, 1)]
void allocating(uint3 id : SV_DispatchThreadID) { printf("%d", cumsum(iota(id.x))[0]); }
