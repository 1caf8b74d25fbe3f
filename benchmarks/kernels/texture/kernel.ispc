#define ROWS 8
#define TAPS 6

// The texel before `at` and the weight of the one after. At an edge the pair moves inwards and the
// weight makes up for it, so that the two are always neighbours in memory.
static inline int locate(float at, uniform int size, float &weight)
{
    float x = clamp(at * size - 0.5f, 0.0f, size - 1.0f);
    int first = min((int)x, size - 2);
    weight = x - first;
    return first;
}

// Two gathers of 32 bits were measured to be faster than one of 64.
static inline void addRow(uniform const int source[], int at, float left, float right, float sum[4])
{
    int a = source[at], b = source[at + 1];
    #pragma unroll
    for (uniform int c = 0; c < 4; c++)
        sum[c] = sum[c] + left * ((a >> (8 * c)) & 255) + right * ((b >> (8 * c)) & 255);
}

task void band(uniform const int source[], uniform int pixels[], uniform int width,
               uniform int height)
{
    uniform int first = taskIndex * ROWS;
    foreach (y = first ... min(first + ROWS, height), x = 0 ... width) {
        float px = (x + 0.5f) / width - 0.5f, py = (y + 0.5f) / height - 0.5f;
        float lens = 0.9f + 0.4f * (px * px + py * py);
        float sum[4] = {0.0f, 0.0f, 0.0f, 0.0f};
        for (uniform int tap = 0; tap < TAPS; tap++) {
            float zoom = lens * (1.0f - 0.01f * tap), fx, fy;
            int at = locate(0.5f + py * zoom, height, fy) * width + locate(0.5f + px * zoom, width, fx);
            addRow(source, at, (1.0f - fx) * (1.0f - fy), fx * (1.0f - fy), sum);
            addRow(source, at + width, (1.0f - fx) * fy, fx * fy, sum);
        }
        int packed = 0;
        #pragma unroll
        for (uniform int c = 0; c < 4; c++)
            packed |= (int)(sum[c] * (1.0f / TAPS) + 0.5f) << (8 * c);
        pixels[y * width + x] = packed;
    }
}

export void run(uniform const int source[], uniform int pixels[], uniform int width,
                uniform int height)
{
    launch[(height + ROWS - 1) / ROWS] band(source, pixels, width, height);
}
