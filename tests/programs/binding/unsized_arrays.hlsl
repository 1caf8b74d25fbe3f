// An array of resources with no length reaches to the last element that is bound.
// run: --groups 1 --zeros results=4 --zero-unbound
// set tables[0] = [5]
// set tables[2] = [7]
// expect results = [5, 0, 7, 0]

StructuredBuffer<int> tables[] : register(t0, space1);
Texture2D<int> images[] : register(t0, space2);
RWStructuredBuffer<int> results;

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    results[id] = tables[NonUniformResourceIndex(id)][0] + images[id][uint2(0, 0)]; // finding: out-of-bounds
}
