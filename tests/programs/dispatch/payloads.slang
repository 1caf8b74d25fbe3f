// Interface values carry every kind of field, and go wherever other values can.

interface IInner { int get(); }
struct One : IInner { int get() { return 1; } }
struct Held : IInner { int x; int get() { return x; } }

interface ISum
{
    int sum();
    int weigh<T : IInner>(T weight);
}

struct Small : ISum
{
    bool flag; int8_t a; half b; uint16_t c; double d; int64_t e;
    int sum() { return int(flag) + a + int(b) + c + int(d) + int(e >> 32); }
    int weigh<T : IInner>(T weight) { return a * weight.get(); }
}

struct Long : ISum
{
    int cells[100];
    int sum() { int total = 0; for (int i = 0; i < 100; i++) total += cells[i]; return total; }
    int weigh<T : IInner>(T weight) { return cells[weight.get()]; }
}

struct Nested : ISum
{
    IInner inner;
    StructuredBuffer<int> data;
    int sum() { return inner.get() + data[1]; }
    int weigh<T : IInner>(T weight) { return data[0] * weight.get(); }
}

StructuredBuffer<int> data;
RWStructuredBuffer<int4> out;
groupshared IInner posted[4];
static ISum current;

[noinline] ISum make(uint kind)
{
    if (kind == 0)
        return Small(true, -2, 30.0h, 400, 5000.0, 60000ll << 32);
    if (kind == 1)
    {
        Long counting;
        for (int i = 0; i < 100; i++)
            counting.cells[i] = i;
        return counting;
    }
    return Nested(posted[kind - 2], data);
}

// run: --threads 4 --zeros out=4
// set data = [7, 70]
// expect out = [65429, -2, -6, 4950, 4950, 1, 1, 65429, 71, 7, 7, 73, 73, 7, 21, 71]
[shader("compute")]
[numthreads(4, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    IInner own = One();
    if (id.x % 2 == 1)
        own = Held(3);
    posted[id.x] = own;
    GroupMemoryBarrierWithGroupSync();
    current = make(id.x);
    IInner other = posted[id.x < 2 ? 1 - id.x : id.x];
    out[id.x] = int4(current.sum(), current.weigh(One()), current.weigh(other), make(id.x ^ 1).sum());
}
