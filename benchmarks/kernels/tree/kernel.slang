// Counts the points near each pixel by walking a tree of boxes, with a stack for each thread.
StructuredBuffer<float4> boxes; // Least and greatest corners. Node i has children 2i and 2i + 1.
RWStructuredBuffer<uint> counts;
uniform uint leaves;
uniform uint size;
uniform float radius;

[shader("compute")]
[numthreads(8, 8, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (any(id.xy >= size))
        return;
    float2 p = (float2(id.xy) + 0.5) / float(size);
    uint stack[24];
    uint depth = 0, count = 0;
    stack[depth++] = 1;
    while (depth > 0)
    {
        uint node = stack[--depth];
        float4 box = boxes[node];
        float2 gap = max(max(box.xy - p, p - box.zw), 0.0);
        if (dot(gap, gap) > radius * radius)
            continue;
        if (node >= leaves)
        {
            count++;
            continue;
        }
        stack[depth++] = 2 * node;
        stack[depth++] = 2 * node + 1;
    }
    counts[id.y * size + id.x] = count;
}
