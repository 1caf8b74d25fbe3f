// A barrier in a loop, in groups of awkward sizes.
// run: --groups 2 --zeros out=2 -D N=1
// expect out = [0, 1]
// run: --groups 2 --zeros out=2 -D N=7
// expect out = [21, 70]
// run: --groups 2 --zeros out=2 -D N=33
// expect out = [528, 1617]
// run: --groups 2 --zeros out=2 -D N=100
// expect out = [4950, 14950]
// run: --groups 2 --zeros out=2 -D N=1000
// expect out = [499500, 1499500]
// run: --groups 2 --zeros out=2 -D N=1024
// expect out = [523776, 1572352]
RWStructuredBuffer<uint> out;
groupshared uint tile[N];

[numthreads(N, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex, uint group : SV_GroupID)
{
    tile[i] = id;
    for (uint stride = 1; stride < N; stride *= 2)
    {
        GroupMemoryBarrierWithGroupSync();
        if (i % (2 * stride) == 0 && i + stride < N)
            tile[i] += tile[i + stride];
    }
    if (i == 0)
        out[group] = tile[0];
}
