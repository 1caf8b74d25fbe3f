#define ROWS 16

static const uniform float WEIGHTS[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

// Only the two columns at each edge clamp x, so the rest are plain vector loads.
task void band(uniform const float source[], uniform float blurred[], uniform int width,
               uniform int height)
{
    uniform int first = taskIndex * ROWS;
    for (uniform int y = first; y < min(first + ROWS, height); y++) {
        const uniform float *uniform rows[5];
        for (uniform int j = 0; j < 5; j++)
            rows[j] = source + clamp(y + j - 2, 0, height - 1) * width;
        foreach (x = 2 ... width - 2) {
            float sum = 0.0f;
            #pragma unroll
            for (uniform int j = 0; j < 5; j++)
                #pragma unroll
                for (uniform int i = 0; i < 5; i++)
                    sum += WEIGHTS[j] * WEIGHTS[i] * rows[j][x + i - 2];
            blurred[y * width + x] = sum;
        }
        for (uniform int edge = 0; edge < 4; edge++) {
            uniform int x = edge < 2 ? edge : width - 4 + edge;
            uniform float sum = 0.0f;
            for (uniform int j = 0; j < 5; j++)
                for (uniform int i = 0; i < 5; i++)
                    sum += WEIGHTS[j] * WEIGHTS[i] * rows[j][clamp(x + i - 2, 0, width - 1)];
            blurred[y * width + x] = sum;
        }
    }
}

export void run(uniform const float source[], uniform float blurred[], uniform int width,
                uniform int height)
{
    launch[(height + ROWS - 1) / ROWS] band(source, blurred, width, height);
}
