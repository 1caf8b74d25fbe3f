// LLVM 22.1 can fold a masked load into a shuffle under the same mask, and so read idle lanes.
// run: --groups 1
// devices: cpu check
// set values = [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]
// set out = [99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99]
// expect out = [99, 13, 0, 11, 99, 17, 0, 15, 99, 21, 0, 19, 99, 25, 0, 23]
StructuredBuffer<uint> values;
RWStructuredBuffer<uint> out;

[shader("compute")]
[WaveSize(16)]
[numthreads(16, 1, 1)]
void computeMain(uint lane : SV_GroupIndex)
{
    if ((values[lane] + 2) % 4 != 0)
        out[lane] = WaveShuffle(WaveShuffleXor(lane + 10, 2), lane);
}
