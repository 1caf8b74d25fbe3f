// Threads that write parts of one word leave each other's parts alone, to the last odd byte.
// run: --groups 1
// set bytes = [1, 2, 3, 4, 5, 6, 7]
// set halves = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5]
// expect bytes = [-7, -6, -5, 4, -3, -2, -1]
// expect halves = [1, 3, 5, 3.5, 9, 11, 13]
RWStructuredBuffer<int8_t> bytes;
RWStructuredBuffer<half> halves;
groupshared int8_t tile[7];

[numthreads(7, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    tile[i] = -bytes[i];
    GroupMemoryBarrierWithGroupSync();
    if (i != 3)
    {
        bytes[i] = tile[6 - i];
        halves[i] *= 2;
    }
}
