// The threads that have dropped out of the sum do nothing more, but they have not returned.
// run: --threads 128 --zeros out=1
// devices: check
RWStructuredBuffer<uint> out;
groupshared uint tile[128];

[numthreads(128, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    tile[i] = i;
    GroupMemoryBarrierWithGroupSync();
    for (uint stride = 64; stride > 0; stride /= 2)
    {
        if (i < stride)
        {
            tile[i] += tile[i + stride];
            GroupMemoryBarrierWithGroupSync(); // finding: divergent barrier
        }
    }
    if (i == 0)
        out[0] = tile[0];
}
