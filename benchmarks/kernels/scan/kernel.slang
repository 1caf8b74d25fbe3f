// Running totals within each run of 1024 values: four to a thread, then a scan of the group.
StructuredBuffer<uint4> values;
RWStructuredBuffer<uint4> totals;
uniform uint n; // In fours.

static const uint GROUP = 256;
groupshared uint sums[GROUP];

[shader("compute")]
[numthreads(GROUP, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex)
{
    uint4 own = id.x < n ? values[id.x] : 0;
    own.y += own.x;
    own.z += own.y;
    own.w += own.z;
    uint sum = own.w;
    for (uint step = 1; step < GROUP; step <<= 1)
    {
        sums[local] = sum;
        GroupMemoryBarrierWithGroupSync();
        if (local >= step)
            sum += sums[local - step];
        GroupMemoryBarrierWithGroupSync();
    }
    if (id.x < n)
        totals[id.x] = own + (sum - own.w);
}
