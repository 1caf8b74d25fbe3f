// Indices that are made from the ids of a group and within it.
// run: --groups 3,2 --zeros rows=48 --zeros tiles=48 --set width=12
// expect rows = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 100, 101, 102, 103, 104, 105, 106, 107, 108,
//   109, 110, 111, 200, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210, 211, 300, 301, 302, 303,
//   304, 305, 306, 307, 308, 309, 310, 311]
// expect tiles = [0, 1, 2, 3, 100, 101, 102, 103, 4, 5, 6, 7, 104, 105, 106, 107, 8, 9, 10, 11,
//   108, 109, 110, 111, 200, 201, 202, 203, 300, 301, 302, 303, 204, 205, 206, 207, 304, 305, 306,
//   307, 208, 209, 210, 211, 308, 309, 310, 311]
RWStructuredBuffer<uint> rows;
RWStructuredBuffer<uint> tiles;
uniform uint width;

[numthreads(4, 2, 1)]
void main(uint3 group : SV_GroupID, uint3 local : SV_GroupThreadID, uint index : SV_GroupIndex)
{
    uint x = group.x * 4 + local.x, y = group.y * 2 + local.y;
    rows[y * width + group.x * 4 + local.x] = 100 * y + x;
    tiles[(group.y * 3 + group.x) * 8 + index] = 100 * y + x;
}
