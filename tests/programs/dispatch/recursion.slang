// run: --threads 1 --zeros out=1
// fails: can call itself through an interface

interface IStep { int run(int n); }

IStep pick(int n)
{
    if (n > 0)
        return Again(n);
    return Stop(n);
}

struct Stop : IStep { int x; int run(int n) { return x; } }
struct Again : IStep { int x; int run(int n) { return pick(n - 1).run(n - 1); } }

RWStructuredBuffer<int> out;

[shader("compute")]
[numthreads(1, 1, 1)]
void computeMain() { out[0] = pick(out[0]).run(3); }
