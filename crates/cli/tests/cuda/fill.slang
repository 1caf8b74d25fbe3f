RWStructuredBuffer<uint> out;
StructuredBuffer<uint> offsets;
uniform uint value;
groupshared uint tile[20000];

[numthreads(2, 3, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    InterlockedMax(tile[offsets[id.x]], value);
    GroupMemoryBarrierWithGroupSync();
    if (id.y == 0)
        out[id.x] = tile[0];
}
