// Puts each value through a chain of curves of three kinds, chosen by its own bits: dynamic dispatch.
StructuredBuffer<float> values;
StructuredBuffer<uint> recipes;
RWStructuredBuffer<float> results;
uniform uint length;
uniform uint n;

interface ICurve
{
    float apply(float x);
}

struct Gain : ICurve
{
    float scale;
    float apply(float x) { return saturate(0.5 + scale * (x - 0.5)); }
}

struct Smooth : ICurve
{
    float apply(float x) { return x * x * (3.0 - 2.0 * x); }
}

struct Knee : ICurve
{
    float bend;
    float apply(float x) { return x * (1.0 + bend) / (x + bend); }
}

ICurve curve(uint code)
{
    if (code == 0)
        return Smooth();
    if (code == 1)
        return Knee(2.0);
    return Gain(code == 2 ? 0.6 : 0.9);
}

[shader("compute")]
[numthreads(256, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= n)
        return;
    float x = values[id.x];
    uint recipe = recipes[id.x];
    for (uint i = 0; i < length; i++)
        x = curve((recipe >> (2 * i)) & 3).apply(x);
    results[id.x] = x;
}
