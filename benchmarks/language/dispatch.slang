// Sums the signed distances of a point from a list of shapes of three kinds, in two ways:
// through an interface, and through a hand-written switch on a tag. Both read the same bytes.
// With -D SCATTERED=1, neighbouring threads are at different shapes.

interface IShape
{
    float distance(float2 point);
}

float circle(float2 point, float2 centre, float radius)
{
    return length(point - centre) - radius;
}

float box(float2 point, float2 centre, float2 extent)
{
    float2 outside = abs(point - centre) - extent;
    return length(max(outside, 0.0)) + min(max(outside.x, outside.y), 0.0);
}

float edge(float2 point, float2 normal, float offset)
{
    return dot(point, normal) - offset;
}

struct Circle : IShape
{
    float2 centre;
    float radius;
    float distance(float2 point) { return circle(point, centre, radius); }
}

struct Box : IShape
{
    float2 centre;
    float2 extent;
    float distance(float2 point) { return box(point, centre, extent); }
}

struct Edge : IShape
{
    float2 normal;
    float offset;
    float distance(float2 point) { return edge(point, normal, offset); }
}

struct Tagged
{
    uint2 unused;
    uint kind;
    uint padding;
    float4 data;

    float distance(float2 point)
    {
        switch (kind)
        {
        case 0: return circle(point, data.xy, data.z);
        case 1: return box(point, data.xy, data.zw);
        default: return edge(point, data.xy, data.z);
        }
    }
}

#if INTERFACE
StructuredBuffer<IShape> shapes;
#else
StructuredBuffer<Tagged> shapes;
#endif
RWStructuredBuffer<float> sums;

static const uint SHAPES = 256;

[shader("compute")]
[numthreads(256, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    float2 point = float2(id.x % 1024, id.x / 1024) / 1024.0;
    float sum = 0.0;
    for (uint i = 0; i < SHAPES; i++)
        sum += shapes[(i + SCATTERED * id.x) % SHAPES].distance(point);
    sums[id.x] = sum;
}
