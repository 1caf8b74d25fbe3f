import arrays;

[numthreads(64, 1, 1)]
void saxpy(uint3 id : SV_DispatchThreadID, uniform float a, StructuredBuffer<float> x,
           RWStructuredBuffer<float> y)
{
    y[id.x] += a * x[id.x];
}

export NDArray<float, 1> normalised(NDArray<float, 1> x) { return x / sum(x); }

float mix(float a, float b, float t) { return a + (b - a) * t; }
