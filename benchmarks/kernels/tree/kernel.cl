kernel void run(global const float4 *restrict boxes, global uint *restrict counts, uint leaves, uint size,
                float radius)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;
    float2 p = ((float2)(x, y) + 0.5f) / (float)size;
    uint stack[24], depth = 0, count = 0;
    stack[depth++] = 1;
    while (depth > 0) {
        uint node = stack[--depth];
        float4 box = boxes[node];
        float2 gap = max(max(box.xy - p, p - box.zw), 0.0f);
        if (dot(gap, gap) > radius * radius)
            continue;
        if (node >= leaves) {
            count++;
            continue;
        }
        stack[depth++] = 2 * node;
        stack[depth++] = 2 * node + 1;
    }
    counts[y * size + x] = count;
}
