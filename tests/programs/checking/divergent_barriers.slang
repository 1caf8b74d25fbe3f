// Each barrier is skipped by some lanes of a wave, or by a whole wave. None hangs.
// run: --threads 64 --zeros out=64 -D SPLIT=5
// run: --threads 64 --zeros out=64 -D SPLIT=32
// devices: check cpu
RWStructuredBuffer<uint> out;

[noinline] void meet()
{
    GroupMemoryBarrierWithGroupSync(); // finding: divergent barrier
}

[numthreads(64, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    bool low = i < SPLIT;
    if (low)
        GroupMemoryBarrierWithGroupSync(); // finding: thread (0, 0, 0) in group (0, 0, 0) reaches it
    out[i] = 1;
    for (uint k = 0; k < (low ? 1 : 2); k++)
        GroupMemoryBarrierWithGroupSync(); // finding: divergent barrier
    if (!low)
        meet();
    out[i] = 2;
}
