// A mask on a float's bits is not `abs` or a negation, which on some machines change a NaN.
// needs: exact floats
// run: --groups 1 --zeros out=4 --set scale=1
// set bits = [4294967291, 2143289351]
// expect out = [2143289351, 2147483643, 4290772999, 2147483643]
StructuredBuffer<uint> bits;
RWStructuredBuffer<uint> out;
uniform float scale;
groupshared float cleared[2], flipped[2];

[numthreads(2, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    float x = asfloat(bits[i]);
    if (scale > 1)
        x *= scale;
    cleared[i] = asfloat(asuint(x) & 0x7fffffff);
    flipped[i] = asfloat(asuint(x) ^ 0x80000000);
    GroupMemoryBarrierWithGroupSync();
    out[i] = asuint(cleared[1 - i]);
    out[2 + i] = asuint(flipped[1 - i]);
}
