// A Walsh-Hadamard transform, whose exchanges are shuffles whether or not the steps are constants.
// run: --groups 1 -D SIZE=32
// set values = [0, 5, 10, 15, 20, 25, 30, 3, 8, 13, 18, 23, 28, 1, 6, 11, 16, 21, 26, 31, 4, 9, 14,
//   19, 24, 29, 2, 7, 12, 17, 22, 27]
// expect values = [496, -16, -32, 0, 0, -64, 0, 0, 0, 0, -64, -64, 0, 0, -64, 64, -64, 64, 0, 0,
//   -64, -64, -128, 0, 0, 0, 64, -64, -128, 0, 64, 64]
// run: --groups 1 -D SIZE=size --set size=32
// set values = [0, 5, 10, 15, 20, 25, 30, 3, 8, 13, 18, 23, 28, 1, 6, 11, 16, 21, 26, 31, 4, 9, 14,
//   19, 24, 29, 2, 7, 12, 17, 22, 27]
// expect values = [496, -16, -32, 0, 0, -64, 0, 0, 0, 0, -64, -64, 0, 0, -64, 64, -64, 64, 0, 0,
//   -64, -64, -128, 0, 0, 0, 64, -64, -128, 0, 64, 64]
RWStructuredBuffer<int> values;
groupshared int held[32];
uniform uint size;

[shader("compute")]
[numthreads(32, 1, 1)]
void computeMain(uint i : SV_GroupIndex)
{
    int own = values[i];
    for (uint step = 1; step < SIZE; step *= 2)
    {
        held[i] = own;
        GroupMemoryBarrierWithGroupSync();
        own = (i & step) == 0 ? own + held[i ^ step] : held[i ^ step] - own;
        GroupMemoryBarrierWithGroupSync();
    }
    values[i] = own;
}
