// Lists in braces, constructors and casts all see a value as its scalars, in order.
// run: --threads 1 --zeros results=14
// expect results = [[1, 2, 3, 4], [1, 2, 3, 4], [1, 2, 3, 0], [7, 7, 7, 7], [1, 2, 3, 4], [3, 4, 5, 6],
//     [1, 2, 3, 4], [3, 5, 6, 9], [1, 2, 3, 9], [1, 2, 3, 4], [2, 1, 1, 2], [1, 2, 3, 4], [1, 2, 3, 5], [1, 1, 0, 5]]
RWStructuredBuffer<float4> results;

struct Pair { int a; float b; };
struct Nest { Pair pair; float rest[2]; };
struct Derived : Pair { uint c; };
struct Empty {};
struct Holder { Empty nothing; RWStructuredBuffer<float4> buffer; int at; };
struct Bits { uint low : 1; uint high : 3; };

static int calls = 0;
Pair next() { calls++; Pair pair = { calls, calls + 1 }; return pair; }

[numthreads(1, 1, 1)]
void main()
{
    float4 v = float4(1, 2, 3, 4);
    Nest nest = (Nest)v;
    results[0] = float4(nest.pair.a, nest.pair.b, nest.rest[0], nest.rest[1]);
    results[1] = (float4)nest;
    results[2] = float4((int3)nest, 0);
    results[3] = (float4)(Nest)7;

    float2 halves[2] = (float2[2])nest;
    results[4] = float4(halves);

    // Inner braces mean nothing, and the length counts whole elements.
    Pair pairs[] = { { 1, 2, 3 }, { v.w }, float2(5, 6) };
    results[5] = float4(pairs[1], pairs[2]);

    int2x2 square = { nest };
    results[6] = float4(square[0], square[1]);
    int3x1 column = int3x1(3, 5, 6);
    results[7] = float4(column, 9);
    float4 listed = { nest.pair, column._m00, 9 };
    results[8] = listed;

    int whole[4] = (int[4])v;
    float converted[4] = whole;
    results[9] = (float4)converted;

    // Each value is evaluated once.
    float2 once = (float2)next();
    results[10] = float4(once.y, calls, once);

    Holder holder = { results, 11 };
    holder.buffer[holder.at] = v;

    Derived derived = { 1, 2, 3 };
    results[12] = float4((Pair)derived, derived.c, 5);

    Bits bits = { 3, 1 };
    Bits cast = (Bits)uint2(2, 13);
    results[13] = float4((uint2)bits, cast.low, cast.high);
}
