// run: --threads 4 --zeros bits=4 --zeros vectors=4 --zeros matrices=4 --zeros masked=4
// expect bits = [[1, 31, 30, "0xffffffff"], [1, 31, 30, 3], [1, 31, 30, 1], [1, 31, 30, 1]]
// expect vectors = [[0, 0], [0, 0.5], [1, 1], [3, 1.5]]
// expect matrices = [[3, 1, 0, 6], [3, 1, 0, 6], [3, 1, 0, 6], [3, 1, 0, 6]]
// expect masked = [[2, 0], [4, 0], [2, 1], [4, 2]]
RWStructuredBuffer<uint4> bits;
RWStructuredBuffer<float2> vectors;
RWStructuredBuffer<int2x2> matrices;
RWStructuredBuffer<int2> masked;

[numthreads(4, 1, 1)]
void main(int i : SV_GroupIndex)
{
    uint own = (2u << i) | 1;
    bits[i] = uint4(WaveActiveBitAnd(own), WaveActiveBitOr(own), WaveActiveBitXor(own), WavePrefixBitAnd(own));
    vectors[i] = WavePrefixSum(float2(i, 0.5));
    matrices[i] = WaveActiveMax(int2x2(i, 1, -i, 2 * i));
    WaveMask alike = WaveMaskMatch(0xf, i % 2);
    masked[i] = int2(WaveMaskSum(alike, i), WaveMaskPrefixSum(alike, i + 1));
}
