// A 5 x 5 binomial blur, with the image's edges repeated: short loops over a constant table.
StructuredBuffer<float> source;
RWStructuredBuffer<float> blurred;
uniform int width;
uniform int height;

static const float WEIGHTS[5] = { 0.0625, 0.25, 0.375, 0.25, 0.0625 };

[shader("compute")]
[numthreads(16, 16, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    int2 p = int2(id.xy);
    if (p.x >= width || p.y >= height)
        return;
    float sum = 0.0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
        {
            int2 q = clamp(p + int2(dx, dy), 0, int2(width, height) - 1);
            sum += WEIGHTS[dy + 2] * WEIGHTS[dx + 2] * source[q.y * width + q.x];
        }
    blurred[p.y * width + p.x] = sum;
}
