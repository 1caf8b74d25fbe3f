// Transposes a matrix through a padded tile in groupshared memory. TILE divides n.
StructuredBuffer<float> source;
RWStructuredBuffer<float> transposed;
uniform uint n;

static const uint TILE = 16;
groupshared float tile[TILE][TILE + 1];

[shader("compute")]
[numthreads(TILE, TILE, 1)]
void computeMain(uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID)
{
    uint2 corner = group.xy * TILE;
    tile[local.y][local.x] = source[(corner.y + local.y) * n + corner.x + local.x];
    GroupMemoryBarrierWithGroupSync();
    transposed[(corner.x + local.y) * n + corner.y + local.x] = tile[local.x][local.y];
}
