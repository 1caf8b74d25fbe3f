// run: --entry recursive --groups 1 --zeros results=1
// fails: calls itself
// run: --entry growing --groups 1 --zeros results=1
// fails: needs ever more instances of itself
// run: --entry unimplemented --groups 1 --zeros results=1
// fails: no type implements `INothing`
// run: --entry huge --groups 1 --zeros results=1
// fails: larger than 2 GiB
// run: --entry bounded --groups 1 --zeros results=1
// expect results = [120]
RWStructuredBuffer<int> results;

bool isEven(int n) { return n == 0 || isOdd(n - 1); }
bool isOdd(int n) { return n != 0 && isEven(n - 1); }

struct Wrapped<T> { T inner; }
int depth<T>(T value) { return 1 + depth(Wrapped<T>(value)); }

interface INothing { int get(); }

int factorial<let N : int>() { return N == 0 ? 1 : N * factorial<N - 1>(); }

[numthreads(1, 1, 1)] void recursive() { results[0] = isEven(results[0]); }
[numthreads(1, 1, 1)] void growing() { results[0] = depth(1); }
[numthreads(1, 1, 1)] void unimplemented() { results[0] = createDynamicObject<INothing>(0).get(); }
[numthreads(1, 1, 1)] void huge() { int values[1 << 30]; results[0] = values[0]; }
[numthreads(1, 1, 1)] void bounded() { results[0] = factorial<5>(); }
