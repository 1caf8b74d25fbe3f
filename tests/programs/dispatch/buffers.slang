// Interface values from a buffer and from ids, with each thread holding another type.

[anyValueSize(8)]
interface ICounter
{
    associatedtype Reading : IReading;
    [mutating] void step();
    Reading read();
    static int kind();
}

interface IReading { int value(); }
struct Plain : IReading { int x; int value() { return x; } }
struct Doubled : IReading { float x; int value() { return int(2 * x); } }

struct Up : ICounter
{
    typealias Reading = Plain;
    int at, by;
    [mutating] void step() { at += by; }
    Plain read() { return Plain(at); }
    static int kind() { return 100; }
}

struct Halving : ICounter
{
    typealias Reading = Doubled;
    int at;
    [mutating] void step() { at /= 2; }
    Doubled read() { return Doubled(at + 0.5); }
    static int kind() { return 200; }
}

int twice<T : ICounter>(T counter)
{
    counter.step();
    counter.step();
    return T.kind() + counter.read().value();
}

RWStructuredBuffer<ICounter> counters;
RWStructuredBuffer<int> out;

// run: --threads 4 --zeros out=8 --zeros counters=4 --conform Up:ICounter=7 --conform Halving:ICounter=3
// expect out = [126, 1, 211, 0, 128, 1, 211, 0]
[shader("compute")]
[numthreads(4, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    counters[3 - id.x] = createDynamicObject<ICounter, int2>(id.x % 2 == 0 ? 3 : 7, int2(23 - id.x, 3));
    AllMemoryBarrierWithGroupSync();
    ICounter counter = counters[id.x];
    out[2 * id.x] = twice(counter);
    out[2 * id.x + 1] = counter is Up;
}
