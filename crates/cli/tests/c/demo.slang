// The library that main.c calls.
import arrays;

export NDArray<float, 1> softmax(NDArray<float, 1> x) {
    let e = exp(x - max(x));
    return e / sum(e);
}

export NDArray<int, 2> add(NDArray<int, 2> a, NDArray<int, 2> b) { return a + b; }

struct Body {
    float3 position;
    double mass;
}

export double weigh(NDArray<Body, 1> bodies, float3 centre, inout int calls, out NDArray<Body, 1> near) {
    calls++;
    near = filter(bodies, (Body body) => distance(body.position, centre) < 2);
    printf("\"%s\" \\ 100%% ??/ %03d %.1f %#x\n", "*/", near.size(), half(centre.x), -1);
    printf("%c%3c%-3lc%lc|%f\n", 65, 0xe9, 0x20ac, 0x1d11e, -abs(centre.y / centre.z));
    return sum(map(near, (Body body) => body.mass));
}

export int64_t last(int64_t count) { return max(tabulate(count, (int64_t i) => i)); }

[numthreads(64, 1, 1)]
void saxpy(uint3 id : SV_DispatchThreadID, uniform float a, StructuredBuffer<float> x, RWStructuredBuffer<float> y) {
    assert(x[id.x] >= 0);
    y[id.x] += a * x[id.x];
}

[numthreads(8, 8, 1)]
void shade(uint2 id : SV_DispatchThreadID, Texture2D<float4> picture, SamplerState smooth,
           [format("rgba8")] RWTexture2D<float4> shaded, uniform float level) {
    shaded[id] = picture.SampleLevel(smooth, (float2(id) + 0.5) / 2, level);
}

struct Link {
    int value;
    Link* next;
}

[numthreads(1, 1, 1)]
void walk(uniform Link first, uniform int* values) {
    int count = 0;
    values[count++] = first.value;
    for (Link* link = first.next; link != nullptr; link = link->next)
        values[count++] = link->value;
}
