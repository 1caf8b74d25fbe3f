// The built-in interfaces, optionals, conditionals, counters and aligned views.
// run: --groups 1 --zeros results=13 --zeros ring=4
// set stack = [5, 6]
// set stack.counter = [2]
// expect results = [6, 65535, 3, 7, -1, 2, 4, 6, 1, 8, 1, 4, 12]
// run: --groups 1 --zeros results=13 --zeros ring=4 --zeros stack=2 -D START=1
// fails: aligned
#ifndef START
#define START 2
#endif
RWStructuredBuffer<int> results, ring;
ConsumeStructuredBuffer<int> stack;

struct Point { int x, y; }
[Flags] enum Side : uint8_t { Left, Right, Top }

T tripled<T : IFloat>(T value) { return value.scale(3.0); }
T largest<T : IRangedValue>() { return T.maxValue; }
T both<T : ILogical>(T a, T b) { return (a | b) << 1; }

T total<T : IArithmetic>(IArray<T> values)
{
    T sum = T(0);
    for (int i = 0; i < values.getCount(); i++)
        sum += values[i];
    return sum;
}

[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    results[0] = int(tripled(float2(1, 2)).y);
    results[1] = largest<uint16_t>();
    results[2] = total(makeArray(1, 2));
    Conditional<int, true> present = 7;
    Conditional<int, false> absent = 7;
    results[3] = present.get() ?? -1;
    results[4] = absent.get() ?? -1;
    Optional<float> narrow = 2.5;
    Optional<int> whole = narrow;
    results[5] = whole.value;
    results[6] = select(id > 0, Point(1, 2), Point(3, 4)).y;
    results[7] = stack.Consume();
    ring.IncrementCounter();
    results[8] = ring.IncrementCounter();
    ring[2] = 8;
    results[9] = Span<int>(ring).slice(START + id).align<8>()[0];
    results[10] = ring.DecrementCounter();
    results[11] = reinterpret<uint8_t4>(0x04030201).w;
    results[12] = int(both(Side.Right, Side.Top));
}
