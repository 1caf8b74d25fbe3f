// Neighbouring bytes and fields, one's own elements, shared reads and atomics are no races.
// run: --groups 2 --zeros bytes=16 --zeros pairs=8 --zeros own=16 --zeros tally=2 --zeros flag=1
// set common = [7]
// expect bytes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
// expect pairs = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
// expect own = [21, 24, 27, 30, 33, 36, 39, 42, 45, 48, 51, 54, 57, 60, 63, 66]
// expect tally = [16, 15]
// expect flag = [1]
RWStructuredBuffer<uint8_t> bytes;
RWStructuredBuffer<uint2> pairs;
RWStructuredBuffer<uint> common, own, tally;
globallycoherent RWStructuredBuffer<uint> flag;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    bytes[id] = uint8_t(id);
    pairs[id / 2][id % 2] = id;
    for (int k = 0; k < 3; k++)
        own[id] += common[0] + id;
    InterlockedAdd(tally[0], 1);
    InterlockedMax(tally[1], id);
    if (flag[0] == 0)
        flag[0] = 1;
}
