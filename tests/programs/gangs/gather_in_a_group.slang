// A gather that follows floats, in a group whose gangs take turns.
// run: --groups 1 --zeros sums=2 --gang 8
// set steps = [5, 6, 7, 8, 9, 10, 11, 12]
// expect sums = [5, 12]
StructuredBuffer<int> steps;
RWStructuredBuffer<int> sums;
groupshared int seen[64];

[numthreads(64, 1, 1)]
void main(uint index : SV_GroupIndex)
{
    seen[index] = steps[uint(index * 0.125)];
    GroupMemoryBarrierWithGroupSync();
    if (index < 2)
        sums[index] = seen[63 * index];
}
