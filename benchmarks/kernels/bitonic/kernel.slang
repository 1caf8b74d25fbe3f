// Sorts each run of 512 keys by a bitonic network in groupshared memory.
RWStructuredBuffer<uint> keys;
uniform uint n;

static const uint RUN = 512;
groupshared uint run[RUN];

[shader("compute")]
[numthreads(RUN, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex)
{
    uint key = id.x < n ? keys[id.x] : 0xFFFFFFFF;
    for (uint size = 2; size <= RUN; size <<= 1)
        for (uint stride = size >> 1; stride > 0; stride >>= 1)
        {
            run[local] = key;
            GroupMemoryBarrierWithGroupSync();
            uint other = run[local ^ stride];
            bool keepsLess = ((local & size) == 0) == ((local & stride) == 0);
            key = keepsLess ? min(key, other) : max(key, other);
            GroupMemoryBarrierWithGroupSync();
        }
    if (id.x < n)
        keys[id.x] = key;
}
