// Neighbours are added first, so the ones survive only in pairs, whether or not all lanes are active.
// run: --threads 4 --zeros out=2
// set values = [16777216, 1, 1, 1]
// devices: check cpu
// expect out = [16777218, 16777218]
StructuredBuffer<float> values;
RWStructuredBuffer<float> out;

[WaveSize(4)]
[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    float whole = WaveActiveSum(values[i]);
    if (i == 1)
        return;
    float part = WaveActiveSum(values[i]);
    if (i == 3)
    {
        out[0] = whole;
        out[1] = part;
    }
}
