// Textures that each thread chooses, with one format among them or several. Past the end of an array
// there is none, and a sample is all zeros.
// run: --entry sample --zeros seen=6 --allow bounds
// set maps = [[[0.2, 1]], [[0, 0.4]], [[0.6]], [[1], [0]], [[0.8]]]
// expect seen = [0.6, 1, 0.2, 1, 0.6, 1, 0.5, 1, 0.8, 1, 0, 0] within 1e-6
// run: --entry sample --zeros seen=6 --allow bounds --format maps[0]=r8unorm --format maps[1]=r8unorm --format maps[2]=r8unorm --format maps[3]=r8unorm --format maps[4]=r8unorm
// set maps = [[[0.2, 1]], [[0, 0.4]], [[0.6]], [[1], [0]], [[0.8]]]
// expect seen = [0.6, 1, 0.2, 1, 0.6, 1, 0.5, 1, 0.8, 1, 0, 0] within 1e-6
// run: --entry sample --zeros seen=6 --allow bounds --format maps[0]=r8unorm --format maps[1]=r16unorm --format maps[3]=r16float --format maps[4]=rg32float
// set maps = [[[0.2, 1]], [[0, 0.4]], [[0.6]], [[1], [0]], [[0.8]]]
// expect seen = [0.6, 1, 0.2, 1, 0.6, 1, 0.5, 1, 0.8, 1, 0, 0] within 1e-6
// run: --entry store --threads 6 --format first=r8unorm --zeros first=3 --zeros second=3
// expect first = [0, 1, 1]
// expect second = [1, 3, 5]
Texture2D<float> maps[5];
SamplerState smooth;
RWStructuredBuffer<float2> seen;
RWTexture1D<float> first;
RWTexture1D<float> second;

[numthreads(6, 1, 1)]
void sample(uint3 id : SV_DispatchThreadID)
{
    let map = maps[id.x];
    seen[id.x] = float2(map.SampleLevel(smooth, 0.5, 0), map.GatherAlpha(smooth, 0.5).x);
}

[numthreads(6, 1, 1)]
void store(uint3 id : SV_DispatchThreadID)
{
    let target = id.x % 2 == 0 ? first : second;
    target[id.x / 2] = float(id.x);
}
