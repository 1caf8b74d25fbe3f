// Each kind of shuffle moves a whole struct. The result is the number of the lane that it came from.
// run: --threads 8 --zeros out=120
// devices: check cpu
// expect out = [1, 6, 8, 1, 3, 6, 2, 1, 3, 4, 2, 2, 3, 4, 3, 1, 6, 7, 1, 4, 5, 2, 1, 4, 5, 3, 1, 4, 3, 3,
//     1, 6, 6, 2, 5, 8, 2, 2, 3, 6, 4, 4, 1, 2, 3, 1, 6, 5, 3, 6, 7, 2, 3, 4, 7, 1, 3, 2, 1,
//     3, 1, 6, 4, 4, 7, 2, 6, 5, 7, 8, 6, 6, 7, 8, 7, 1, 6, 3, 5, 8, 1, 6, 5, 8, 1, 7, 5, 8,
//     7, 7, 1, 6, 2, 6, 7, 4, 6, 6, 7, 2, 8, 8, 5, 6, 7, 1, 6, 1, 7, 8, 3, 6, 7, 8, 3, 5, 7,
//     6, 5, 7]
struct Parcel { int8_t small; bool odd; half2 halves; int64_t wide; double real; float2x2 grid; uint list[2]; };

RWStructuredBuffer<int> out;

Parcel parcel(int n)
{
    Parcel made = { int8_t(-n), n % 2 == 1, half2(n, 1), int64_t(n) << 40, 1.0l / n, float2x2(0, n, 2, 3), { 9, n } };
    return made;
}

int sender(Parcel got)
{
    Parcel sent = parcel(got.list[1]);
    bool whole = got.small == sent.small && got.odd == sent.odd && all(got.halves == sent.halves)
        && got.wide == sent.wide && got.real == sent.real && all(got.grid == sent.grid);
    return whole ? got.list[1] : -1;
}

[WaveSize(8)]
[numthreads(8, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    Parcel own = parcel(i + 1);
    Parcel got[] = {
        WaveReadLaneFirst(own), WaveBroadcastLaneAt(own, 5), WaveReadLaneAt(own, 7 - i),
        WaveShuffleUp(own, 1), WaveShuffleDown(own, 2), WaveShuffleXor(own, 5),
        WaveShuffle(own, 1, 4), WaveShuffleUp(own, 1, 4), WaveShuffleDown(own, 2, 4),
        WaveRotate(own, 3), WaveClusteredRotate(own, 1, 4),
        QuadReadAcrossX(own), QuadReadAcrossY(own), QuadReadAcrossDiagonal(own), QuadReadLaneAt(own, 2),
    };
    for (uint k = 0; k < 15; k++)
        out[15 * i + k] = sender(got[k]);
}
