// In HLSL, each component is compared on its own.
// run: --threads 4 --zeros same=1
// expect same = [1, 0]
RWStructuredBuffer<uint2> same;

[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    bool2 equal = WaveActiveAllEqual(uint2(7, i));
    if (i == 0)
        same[0] = equal;
}
