kernel void run(global const float *restrict values, global const uint *restrict recipes,
                global float *restrict results, uint length, uint n)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    float x = values[id];
    uint recipe = recipes[id];
    for (uint i = 0; i < length; i++) {
        uint code = (recipe >> (2 * i)) & 3;
        if (code == 0)
            x = x * x * (3.0f - 2.0f * x);
        else if (code == 1)
            x = x * 3.0f / (x + 2.0f);
        else
            x = clamp(0.5f + (code == 2 ? 0.6f : 0.9f) * (x - 0.5f), 0.0f, 1.0f);
    }
    results[id] = x;
}
