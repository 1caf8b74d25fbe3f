#define SPAN 16384

// Every kind is present in nearly every gang, so it works out all three and selects.
task void span(uniform const float values[], uniform const int recipes[], uniform float results[],
               uniform int length, uniform int n)
{
    uniform int first = taskIndex * SPAN;
    foreach (i = first ... min(first + SPAN, n)) {
        float x = values[i];
        int recipe = recipes[i];
        for (uniform int k = 0; k < length; k++) {
            int code = (recipe >> (2 * k)) & 3;
            float gain = clamp(0.5f + select(code == 2, 0.6f, 0.9f) * (x - 0.5f), 0.0f, 1.0f);
            float smooth = x * x * (3.0f - 2.0f * x), knee = x * 3.0f / (x + 2.0f);
            x = select(code == 0, smooth, select(code == 1, knee, gain));
        }
        results[i] = x;
    }
}

export void run(uniform const float values[], uniform const int recipes[], uniform float results[],
                uniform int length, uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(values, recipes, results, length, n);
}
