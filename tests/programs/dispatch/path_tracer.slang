// The example's shapes and materials, against geometry and against the conservation of light.

#include "../../../examples/path_tracer.slang"

RWStructuredBuffer<float> out;

// run: --entry geometry --threads 1 --zeros out=8
// expect out = [4, 1, 3, 2.5, -1, -1, 1e30, 1e30] within 1e-6
[shader("compute")]
[numthreads(1, 1, 1)]
void geometry()
{
    IShape shapes[] = { Sphere(float3(0, 0, 5), 1), Box(float3(0, 0, 5), float3(1, 1, 2)), Ground(-2) };
    Ray ahead = { 0.0, float3(0, 0, 1) }, within = { float3(0, 0, 5), float3(0, 1, 0) };
    Ray down = { 0.0, float3(0, -0.8, 0.6) };
    out[0] = shapes[0].distance(ahead);
    out[1] = shapes[0].distance(within);
    out[2] = shapes[1].distance(ahead);
    out[3] = shapes[2].distance(down);
    out[4] = shapes[0].normal(float3(0, 0, 4)).z;
    out[5] = shapes[1].normal(float3(0.5, 0.5, 3)).z;
    out[6] = shapes[1].distance(down);
    out[7] = shapes[2].distance(within);
}

// Under an even sky, a lone convex object sends back the share of light that its material passes on.
// run: --entry furnace --threads 4 --zeros out=4
// expect out = [0.5, 1.5, 2, 7] within 1e-5
[shader("compute")]
[numthreads(4, 1, 1)]
void furnace(uint3 id : SV_DispatchThreadID)
{
    Object scene[] = {
        { Sphere(float3(0, 0, 5), 1), Matte(float3(0.25)) },
        { Box(float3(1000, 0, 5), float3(1)), Metal(float3(0.75), 0.3) },
        { Sphere(float3(2000, 0, 5), 1), Glass(1.5) },
        { Sphere(float3(3000, 0, 5), 1), Lamp(float3(7)) },
    };
    Random random = { id.x };
    Ray ray = { float3(1000.0 * id.x, 0.25, 0), float3(0, 0, 1) };
    float sum = 0.0;
    for (int i = 0; i < 16; i++)
        sum += trace(scene, 2.0, ray, random).y;
    out[id.x] = sum / 16;
}
