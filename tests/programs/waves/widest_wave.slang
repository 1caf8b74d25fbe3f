// Votes and scans reach across all four words of a 128-lane wave.
// run: --groups 1 --zeros out=4
// devices: check cpu
// expect out = [5419, 5292, 85, 101]
RWStructuredBuffer<uint> out;

[WaveSize(128)]
[numthreads(128, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    if (i % 3 == 0)
        return;
    uint4 found = uint4(WaveActiveSum(i), WavePrefixSum(i), WaveActiveCountBits(true), 0);
    if (i > 100)
        found.w = WaveReadLaneFirst(i);
    for (uint k = 0; i == 127 && k < 4; k++)
        out[k] = found[k];
}
