// What is not supported is an error only for an entry point that reaches it.
// run: --entry kernel --groups 1 --zeros results=1
// expect results = [9]
// run: --entry derivative --groups 1 --zeros results=1
// fails: `fwd_diff` is not supported
// run: --entry shade --groups 1
// fails: only compute shaders
RWStructuredBuffer<float> results;
RaytracingAccelerationStructure world;

[Differentiable] float square(float x) { return x * x; }

float slope(float x) { return fwd_diff(square)(diffPair(x, 1.0)).d; }

bool isLit(RayDesc ray)
{
    RayQuery<RAY_FLAG_NONE> query;
    query.TraceRayInline(world, 0, 0xFF, ray);
    return query.CommittedStatus() == COMMITTED_NOTHING;
}

[shader("fragment")]
float4 shade(float2 uv : TEXCOORD) : SV_Target
{
    if (ddx(uv)[0] > 1)
        discard;
    return 1;
}

[shader("compute")] [numthreads(1, 1, 1)] void kernel() { results[0] = square(3); }
[shader("compute")] [numthreads(1, 1, 1)] void derivative() { results[0] = slope(3); }
