// The threads in the second arm write and return before the barrier in the first arm opens.
// run: --groups 1 --zeros out=4
// expect out = [70, 60, 50, 40]
RWStructuredBuffer<uint> out;
groupshared uint tile[8];

[numthreads(8, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    if (i < 4)
    {
        GroupMemoryBarrierWithGroupSync();
        out[i] = tile[7 - i];
    }
    else
    {
        tile[i] = 10 * i;
        return;
    }
}
