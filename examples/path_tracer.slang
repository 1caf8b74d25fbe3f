// A path tracer whose shapes and materials are interface values, chosen at run time.
//
//   raddle run examples/path_tracer.slang --zeros image=640x400 --set size=[640,400] \
//       --set samples=256 --out image=path_tracer.png

RWStructuredBuffer<float4> image;
uniform uint2 size;
uniform uint samples;

static const float PI = 3.14159265;
static const float FAR = 1e30;
// A ray starts this far along, so that it does not hit the surface that it leaves.
static const float NEAR = 1e-3;
static const int BOUNCES = 12;

// A permuted congruential generator.
struct Random
{
    uint state;

    [mutating] float next()
    {
        state = state * 747796405u + 2891336453u;
        uint word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
        return float(((word >> 22) ^ word) >> 8) / 16777216.0;
    }

    [mutating] float3 onSphere()
    {
        float z = 2.0 * next() - 1.0;
        float angle = 2.0 * PI * next();
        return float3(sqrt(1.0 - z * z) * float2(cos(angle), sin(angle)), z);
    }
}

struct Ray
{
    float3 origin;
    float3 direction;
}

interface IShape
{
    // How far along the ray the surface first is, or FAR.
    float distance(Ray ray);
    // The outward normal at a point of the surface.
    float3 normal(float3 point);
}

struct Sphere : IShape
{
    float3 centre;
    float radius;

    float distance(Ray ray)
    {
        float3 offset = centre - ray.origin;
        float middle = dot(offset, ray.direction);
        float square = middle * middle - dot(offset, offset) + radius * radius;
        if (square < 0.0)
            return FAR;
        float entry = middle - sqrt(square), exit = middle + sqrt(square);
        return entry > NEAR ? entry : exit > NEAR ? exit : FAR;
    }

    float3 normal(float3 point) { return normalize(point - centre); }
}

struct Box : IShape
{
    float3 centre;
    float3 extent;

    float distance(Ray ray)
    {
        float3 low = (centre - extent - ray.origin) / ray.direction;
        float3 high = (centre + extent - ray.origin) / ray.direction;
        float3 entries = min(low, high), exits = max(low, high);
        float entry = max(max(entries.x, entries.y), entries.z);
        float exit = min(min(exits.x, exits.y), exits.z);
        return entry > exit ? FAR : entry > NEAR ? entry : exit > NEAR ? exit : FAR;
    }

    float3 normal(float3 point)
    {
        float3 local = (point - centre) / extent;
        float3 away = abs(local);
        return normalize(select(away >= max(away.yzx, away.zxy), local, 0.0));
    }
}

struct Ground : IShape
{
    float height;

    float distance(Ray ray)
    {
        float along = (height - ray.origin.y) / ray.direction.y;
        return along > NEAR ? along : FAR;
    }

    float3 normal(float3 point) { return float3(0.0, 1.0, 0.0); }
}

interface IMaterial
{
    // Turns a ray that has reached the surface, and gives the share of light that it passes on.
    float3 scatter(inout Ray ray, float3 normal, inout Random random);
    float3 glow() { return 0.0; }
}

struct Matte : IMaterial
{
    float3 colour;

    float3 scatter(inout Ray ray, float3 normal, inout Random random)
    {
        ray.direction = normalize(normal + 0.9999 * random.onSphere());
        return colour;
    }
}

// Squares of two other materials.
struct Tiles<Even : IMaterial, Odd : IMaterial> : IMaterial
{
    Even even;
    Odd odd;

    float3 scatter(inout Ray ray, float3 normal, inout Random random)
    {
        int2 square = int2(floor(ray.origin.xz));
        if (((square.x ^ square.y) & 1) == 0)
            return even.scatter(ray, normal, random);
        return odd.scatter(ray, normal, random);
    }
}

struct Metal : IMaterial
{
    float3 colour;
    float roughness;

    float3 scatter(inout Ray ray, float3 normal, inout Random random)
    {
        float3 rough = normalize(reflect(ray.direction, normal) + roughness * random.onSphere());
        ray.direction = dot(rough, normal) > 0.0 ? rough : reflect(rough, normal);
        return colour;
    }
}

struct Glass : IMaterial
{
    float index;

    float3 scatter(inout Ray ray, float3 normal, inout Random random)
    {
        bool enters = dot(ray.direction, normal) < 0.0;
        float3 facing = enters ? normal : -normal;
        float3 bent = refract(ray.direction, facing, enters ? 1.0 / index : index);
        // Schlick's estimate of the share that is reflected, by the angle outside the glass.
        float headOn = (index - 1.0) * (index - 1.0) / ((index + 1.0) * (index + 1.0));
        float graze = 1.0 + dot(enters ? ray.direction : bent, facing);
        float mirrored = lerp(headOn, 1.0, graze * graze * graze * graze * graze);
        ray.direction = random.next() < mirrored ? reflect(ray.direction, facing) : bent;
        return 1.0;
    }
}

struct Lamp : IMaterial
{
    float3 light;

    float3 scatter(inout Ray ray, float3 normal, inout Random random) { return 0.0; }
    override float3 glow() { return light; }
}

struct Object
{
    IShape shape;
    IMaterial material;
}

// The light that comes back along a ray, under an even sky.
float3 trace<let N : int>(Object scene[N], float3 sky, Ray ray, inout Random random)
{
    float3 light = 0.0, share = 1.0;
    for (int bounce = 0; bounce < BOUNCES && any(share > 0.0); bounce++)
    {
        float nearest = FAR;
        int found = -1;
        for (int i = 0; i < N; i++)
        {
            float along = scene[i].shape.distance(ray);
            if (along < nearest)
            {
                nearest = along;
                found = i;
            }
        }
        if (found < 0)
            return light + share * sky;
        Object hit = scene[found];
        ray.origin += nearest * ray.direction;
        light += share * hit.material.glow();
        share *= hit.material.scatter(ray, hit.shape.normal(ray.origin), random);
    }
    return light;
}

[shader("compute")]
[numthreads(8, 8, 1)]
void render(uint3 id : SV_DispatchThreadID)
{
    if (any(id.xy >= size))
        return;
    Tiles<Matte, Metal> tiles = { Matte(float3(0.75)), Metal(float3(0.3, 0.32, 0.35), 0.15) };
    Object scene[] = {
        { Ground(0.0), tiles },
        { Sphere(float3(-2.1, 1.0, 0.6), 1.0), Matte(float3(0.8, 0.15, 0.1)) },
        { Sphere(float3(0.0, 0.9, -0.6), 0.9), Glass(1.5) },
        { Sphere(float3(2.1, 1.0, 0.6), 1.0), Metal(float3(0.95, 0.75, 0.35), 0.05) },
        { Box(float3(0.2, 1.1, 2.8), float3(0.8, 1.1, 0.5)), Matte(float3(0.1, 0.35, 0.75)) },
        { Box(float3(1.5, 0.3, -1.7), float3(0.3)), Matte(float3(0.2, 0.65, 0.25)) },
        { Sphere(float3(-7.0, 10.0, -4.0), 5.0), Lamp(float3(4.6, 4.2, 3.5)) },
    };

    uint pixel = id.y * size.x + id.x;
    Random random = { pixel * 2654435769u };
    float3 forward = normalize(float3(0.0, -0.24, 1.0)), right = float3(1.0, 0.0, 0.0);
    float3 sum = 0.0;
    for (uint k = 0; k < samples; k++)
    {
        float2 within = float2(random.next(), random.next());
        float2 film = (float2(id.xy) + within - 0.5 * float2(size)) / float(size.y);
        float3 direction = 1.6 * forward + film.x * right - film.y * cross(forward, right);
        Ray ray = { float3(0.0, 2.6, -7.0), normalize(direction) };
        sum += trace(scene, float3(0.3, 0.38, 0.5), ray, random);
    }
    image[pixel] = float4(pow(saturate(sum / float(samples)), 1.0 / 2.2), 1.0);
}
