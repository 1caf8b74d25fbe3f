// A lane that is not active, or not there, gives zero.
// run: --threads 4 --zeros out=4
// expect out = [[0, 0, 0, 0], [11, 0, 0, 12], [11, 0, 0, 13], [11, 0, 0, 0]]
RWStructuredBuffer<uint4> out;

[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    uint v = 10 + i;
    if (i > 0)
        out[i] = uint4(WaveReadLaneFirst(v), WaveReadLaneAt(v, 0), WaveReadLaneAt(v, 1000), WaveReadLaneAt(v, i + 1));
}
