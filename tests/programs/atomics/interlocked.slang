// Each group gathers into groupshared memory, and then all into a buffer.
// run: --groups 3 -D T=int
// set out = [0, 100, 0, 255, 0, 0]
// expect out = [-77, -50, 50, 85, 60, 9]
// run: --groups 3 -D T=uint
// set out = [0, 100, 0, 255, 0, 0]
// expect out = [4294967219, 0, 4294967295, 85, 60, 9]
// run: --groups 3 -D T=int64_t
// set out = [0, 100, 0, 255, 0, 0]
// expect out = [-77, -50, 50, 85, 60, 9]
// run: --groups 3 -D T=uint64_t
// set out = [0, 100, 0, 255, 0, 0]
// expect out = [18446744073709551539, 0, 18446744073709551615, 85, 60, 9]
RWStructuredBuffer<T> out;
groupshared T partial[6];

#define GATHER(to, a, b, c, d, e, f) \
    InterlockedAdd(to[0], a); InterlockedMin(to[1], b); InterlockedMax(to[2], c); \
    InterlockedAnd(to[3], d); InterlockedOr(to[4], e); InterlockedXor(to[5], f);

[numthreads(40, 1, 1)]
void main(int id : SV_DispatchThreadID, uint i : SV_GroupIndex)
{
    if (i < 6)
        partial[i] = T(i == 1 ? 100 : i == 3 ? 255 : 0);
    GroupMemoryBarrierWithGroupSync();
    T value = T(id * 37 % 101 - 50);
    GATHER(partial, value, value, value, value | T(0x55), value & T(0x3c), value)
    GroupMemoryBarrierWithGroupSync();
    if (i == 0)
    {
        GATHER(out, partial[0], partial[1], partial[2], partial[3], partial[4], partial[5])
    }
}
