// All threads reach a barrier once, but not the same one, or not in the same turn of the loop.
// run: --threads 64 --zeros out=64
// devices: check cpu
RWStructuredBuffer<uint> out;

[numthreads(64, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    for (uint k = 0; k < 2; k++)
    {
        if (k == i / 32)
            GroupMemoryBarrierWithGroupSync(); // finding: divergent barrier
    }
    out[i] = 1;
    if (i < 32)
        GroupMemoryBarrierWithGroupSync(); // finding: divergent barrier
    else
        AllMemoryBarrierWithGroupSync(); // finding: divergent barrier
    out[i] = 2;
}
