// Waves take a group's threads in order, with x counting fastest.
// run: --groups 1 --zeros out=10
// devices: check cpu
// expect out = [0, 0, 4, 3, 0, 15, 0, 1, 0, 4, 3, 1, 14, 0, 2, 0, 4, 3, 3, 12, 0, 3, 0, 4, 3, 7, 8, 0, 0,
//     1, 4, 3, 0, 15, 1, 1, 1, 4, 3, 1, 14, 1, 2, 1, 4, 3, 3, 12, 1, 3, 1, 4, 3, 7, 8, 1, 0,
//     2, 4, 3, 0, 15, 0, 1, 2, 4, 3, 1, 14, 0]
RWStructuredBuffer<uint[7]> out;

[WaveSize(4)]
[numthreads(5, 2, 1)]
void main(uint i : SV_GroupIndex)
{
    uint facts[7] = {
        WaveGetLaneIndex(), WaveGetWaveIndex(), WaveGetLaneCount(), WaveGetNumWaves(),
        WaveGetLaneLtMask().x, WaveGetLaneGeMask().x, uint(QuadAny(i == 5)),
    };
    out[i] = facts;
}
