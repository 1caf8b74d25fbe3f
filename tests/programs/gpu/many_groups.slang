// A launch with more groups on an axis than a GPU takes at once still runs each group once.
// run: --groups 70000,2,1 --zeros out=3
// expect out = [140000, 69999, 1]
// run: --groups 1,2,70000 --zeros out=3
// expect out = [140000, 69999, 1]
RWStructuredBuffer<uint> out;

[numthreads(1, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    InterlockedAdd(out[0], 1);
    InterlockedMax(out[1], group.x + group.z);
    InterlockedMax(out[2], group.y);
}
