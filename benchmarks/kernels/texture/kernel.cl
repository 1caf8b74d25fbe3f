#define TAPS 6

// A CPU has no texture unit, so this filters from a buffer, which the compiler can inline.
static float4 bilinear(global const uchar4 *source, int2 size, float2 uv)
{
    float2 at = clamp(uv * convert_float2(size) - 0.5f, 0.0f, convert_float2(size - 1));
    int2 first = min(convert_int2(at), size - 2);
    float2 f = at - convert_float2(first);
    global const uchar4 *top = source + first.y * size.x + first.x, *bottom = top + size.x;
    return mix(mix(convert_float4(top[0]), convert_float4(top[1]), f.x),
               mix(convert_float4(bottom[0]), convert_float4(bottom[1]), f.x), f.y);
}

kernel void run(global const uchar4 *restrict source, global uchar4 *restrict pixels, uint width, uint height)
{
    int2 id = (int2)(get_global_id(0), get_global_id(1)), size = (int2)(width, height);
    if (id.x >= size.x || id.y >= size.y)
        return;
    float2 p = (convert_float2(id) + 0.5f) / convert_float2(size) - 0.5f;
    p *= 0.9f + 0.4f * dot(p, p);
    float4 sum = 0.0f;
    for (int tap = 0; tap < TAPS; tap++)
        sum += bilinear(source, size, 0.5f + p * (1.0f - 0.01f * tap));
    pixels[id.y * size.x + id.x] = convert_uchar4(sum * (1.0f / TAPS) + 0.5f);
}
