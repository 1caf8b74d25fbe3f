// A zoom blur through a barrel lens: six bilinear samples of an 8-bit RGBA texture for each pixel.
Texture2D<float4> source;
SamplerState sourceSampler; // Linear, and clamped to the edge.
RWStructuredBuffer<uint> pixels;
uniform uint width;
uniform uint height;

static const int TAPS = 6;

[shader("compute")]
[numthreads(16, 16, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= width || id.y >= height)
        return;
    float2 p = (float2(id.xy) + 0.5) / float2(width, height) - 0.5;
    p *= 0.9 + 0.4 * dot(p, p);
    float4 sum = 0.0;
    for (int tap = 0; tap < TAPS; tap++)
        sum += source.SampleLevel(sourceSampler, 0.5 + p * (1.0 - 0.01 * tap), 0.0);
    uint4 bytes = uint4(sum * (255.0 / TAPS) + 0.5);
    pixels[id.y * width + id.x] = bytes.r | bytes.g << 8 | bytes.b << 16 | bytes.a << 24;
}
