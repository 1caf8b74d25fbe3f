// Sampling needs no derivatives where there is one level and one filter, and is refused elsewhere.
// set image = [[0, 8], [16, 24]]
// run: --entry sampled --zeros seen=3 --groups 1
// expect seen = [12, 2, 0.5]
// run: --entry sampled --zeros seen=3 --groups 1 --mips image
// fails: use `SampleLevel` or `SampleGrad`
// run: --entry sampled --zeros seen=3 --groups 1 --set 'smooth={"min_filter": "point"}'
// fails: use `SampleLevel` or `SampleGrad`
// run: --entry measured --zeros seen=3 --groups 1
// fails: needs a pixel shader's derivatives
Texture2D<float> image;
SamplerState smooth;
SamplerComparisonState nearer;
RWStructuredBuffer<float> seen;

[numthreads(1, 1, 1)]
void sampled()
{
    seen[0] = image.Sample(smooth, 0.5);
    seen[1] = image.SampleBias(smooth, float2(0.375, 0), 1.0);
    seen[2] = image.SampleCmp(nearer, 0.5, 10);
}

[numthreads(1, 1, 1)]
void measured() { seen[0] = image.CalculateLevelOfDetail(smooth, 0.5); }
