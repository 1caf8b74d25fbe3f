// Linear filters in one, two and three dimensions; layers; gathers; comparisons; combined samplers.
// run: --groups 1 --zeros seen=8 --zeros gathered=5 --set combined.sampler=point
// set line = [0, 8]
// set plane = [[[1, 10], [2, 20]], [[3, 30], [5, 50]]]
// set layers = [[0, 8], [100, 108], [200, 208]]
// set volume = [[[0, 1], [2, 3]], [[4, 5], [6, 7]]]
// set ids = [[4000000001, 2], [3, 4]]
// set combined = [[1, 2], [3, 4]]
// set nearer = {"compare": "less"}
// expect seen = [2, 2.375, 104, 200, 3.25, 3, 0.5, 1]
// expect gathered = [3, 5, 2, 1, 50, 50, 20, 20, 0, 1, 0, 0, 1, 2, 3, 5, 3, 4, 2, 1]
Texture1D<float> line;
Texture2D<float2> plane;
Texture1DArray<float> layers;
Texture3D<float> volume;
Texture2D<uint> ids;
Sampler2D<float> combined;
SamplerState smooth;
SamplerComparisonState nearer;
RWStructuredBuffer<float> seen;
RWStructuredBuffer<float4> gathered;

[numthreads(1, 1, 1)]
void main()
{
    seen[0] = line.SampleLevel(smooth, 0.375, 0);
    seen[1] = plane.SampleLevel(smooth, float2(0.375, 0.5), 0).x;
    seen[2] = layers.SampleLevel(smooth, float2(0.5, 1.4), 0);
    seen[3] = layers.SampleLevel(smooth, float2(0, 9), 0);
    seen[4] = volume.SampleLevel(smooth, float3(0.375, 0.5, 0.5), 0);
    seen[5] = combined.SampleLevel(float2(0.4, 0.6), 0);
    seen[6] = plane.SampleCmpLevelZero(nearer, 0.5, 2.0);
    seen[7] = float(ids.SampleLevel(smooth, 0.4, 0) - 4000000000);
    gathered[0] = plane.Gather(smooth, 0.5);
    gathered[1] = plane.GatherGreen(smooth, 0.5, int2(1, 0));
    gathered[2] = plane.GatherCmp(nearer, 0.5, 3.0);
    gathered[3] = plane.GatherRed(smooth, 0.5, int2(0, 0), int2(1, 0), int2(0, 1), int2(1, 1));
    gathered[4] = float4(ids.Gather(smooth, 0.5) % 1000);
}
