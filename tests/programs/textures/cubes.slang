// Faces are +x, -x, +y, -y, +z, -z. A filter crosses edges, and three texels meet at a corner.
// set sky = [[[0, 1], [2, 3]], [[10, 11], [12, 13]], [[20, 21], [22, 23]],
//            [[30, 31], [32, 33]], [[40, 41], [42, 43]], [[50, 51], [52, 53]]]
// set skies = [[[0]], [[1]], [[2]], [[3]], [[4]], [[5]], [[6]], [[7]], [[8]], [[9]], [[10]], [[11]]]
// set directions = [[2, 1, 1], [-2, 1, 1], [1, 2, 1], [1, -2, 1], [1, 1, 2], [1, 1, -2],
//                   [2, 1, 2], [-1, -2, -2], [1, 1, 1], [4, -3, 0]]
// run: --zeros seen=10 --zeros layered=10
// expect seen = [0, 11, 23, 31, 41, 50, 20.5, 42.5, 21.333333, 9.875] within 1e-6
// expect layered = [6, 7, 8, 9, 10, 11, 10, 11, 10, 6]
TextureCube<float> sky;
TextureCubeArray<uint> skies;
SamplerState smooth;
StructuredBuffer<float3> directions;
RWStructuredBuffer<float> seen;
RWStructuredBuffer<uint> layered;

[numthreads(10, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    seen[id.x] = sky.SampleLevel(smooth, directions[id.x], 0);
    layered[id.x] = skies.SampleLevel(smooth, float4(directions[id.x], 1), 0);
}
