// Each thread reads what the opposite corner of its group left.
// run: --groups 2,2,1 --zeros out=48
// expect out = [11, 10, 9, 111, 110, 109, 8, 7, 6, 108, 107, 106, 211, 210, 209, 311, 310, 309, 208, 207,
//     206, 308, 307, 306, 5, 4, 3, 105, 104, 103, 2, 1, 0, 102, 101, 100, 205, 204, 203,
//     305, 304, 303, 202, 201, 200, 302, 301, 300]
RWStructuredBuffer<uint> out;
groupshared uint cells[2][2][3];

[numthreads(3, 2, 2)]
void main(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID, uint index : SV_GroupIndex)
{
    cells[local.z][local.y][local.x] = (group.y * 2 + group.x) * 100 + index;
    GroupMemoryBarrierWithGroupSync();
    out[(id.z * 4 + id.y) * 6 + id.x] = cells[1 - local.z][1 - local.y][2 - local.x];
}
