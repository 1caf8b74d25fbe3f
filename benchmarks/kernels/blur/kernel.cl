constant float WEIGHTS[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

kernel void run(global const float *restrict source, global float *restrict blurred, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += WEIGHTS[dy + 2] * WEIGHTS[dx + 2]
                 * source[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    blurred[y * width + x] = sum;
}
