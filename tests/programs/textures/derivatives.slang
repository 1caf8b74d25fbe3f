// A pixel shader's helper is an error only if the entry point reaches it.
// run: --entry main --zero-unbound
Texture2D image;
SamplerState smooth;
RWStructuredBuffer<float4> seen;

float4 shade(float2 uv) { return image.Sample(smooth, uv); }

[numthreads(1, 1, 1)]
void main()
{
    seen[0] = image.SampleBias(smooth, 0.5, 1.0); // error: use `SampleLevel` or `SampleGrad`
}
