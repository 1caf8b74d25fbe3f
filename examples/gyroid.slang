// A ball carved from a gyroid, ray-marched with soft shadows and one reflection.
//
//   raddle run examples/gyroid.slang --zeros image=1280x720 --out image=gyroid.png

RWTexture2D<float4> image;

static const float3 SUN = normalize(float3(-0.6, 0.7, -0.4));
static const float3 CENTRE = float3(0, 1.15, 0);
static const float FAR = 40;

float smoothMax(float a, float b, float width)
{
    let overlap = max(width - abs(a - b), 0.0);
    return max(a, b) + overlap * overlap / (4 * width);
}

// Its sign tells the two sides of the surface apart.
float gyroid(float3 p) { return dot(sin(6 * p), cos(6 * p.yzx)) / 6; }

// A lower bound on the distance to the ball.
float ball(float3 p)
{
    let sphere = length(p - CENTRE) - 1.15;
    if (sphere > 0.6)
        return sphere;
    return smoothMax(sphere, 0.6 * abs(gyroid(p)) - 0.025, 0.06);
}

float scene(float3 p) { return min(ball(p), p.y); }

float march(float3 origin, float3 direction)
{
    float t = 0.01;
    for (int i = 0; i < 160 && t < FAR; i++)
    {
        let gap = scene(origin + t * direction);
        if (gap < 0.0004 * t)
            break;
        t += gap;
    }
    return t;
}

float3 normalAt(float3 p)
{
    let e = float2(0.001, 0);
    return normalize(float3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
}

float sunlight(float3 p)
{
    float light = 1;
    for (float t = 0.02; t < 5 && light > 0.01;)
    {
        let gap = ball(p + t * SUN);
        light = min(light, 24 * gap / t);
        t += clamp(gap, 0.015, 0.2);
    }
    return smoothstep(0.0, 1.0, light);
}

float3 sky(float3 direction)
{
    let glow = pow(saturate(dot(direction, SUN)), 48.0);
    return lerp(float3(0.95, 0.8, 0.7), float3(0.16, 0.33, 0.7), sqrt(saturate(2.5 * direction.y))) + 12 * glow;
}

float3 shade(float3 p, float3 normal)
{
    let inner = gyroid(p) > 0 ? float3(0.9, 0.25, 0.04) : float3(0.02, 0.35, 0.45);
    let shell = smoothstep(1.1, 1.14, length(p - CENTRE));
    let colour = p.y < ball(p) ? float3(0.3, 0.29, 0.3) : lerp(inner, float3(0.9, 0.85, 0.75), shell);
    let openness = saturate(0.35 + 0.5 * scene(p + 0.8 * normal)) * saturate(0.3 + scene(p + 0.08 * normal) / 0.08);
    let sun = saturate(dot(normal, SUN)) * sunlight(p + 0.005 * normal);
    return colour * (float3(2.4, 2.0, 1.5) * sun + float3(0.6, 0.7, 0.95) * openness);
}

float3 trace(float3 origin, float3 direction)
{
    float3 colour = 0;
    float share = 1;
    for (int bounce = 0; bounce < 2; bounce++)
    {
        let t = march(origin, direction);
        if (t >= FAR)
            return colour + share * sky(direction);
        origin += t * direction;
        let normal = normalAt(origin);
        let haze = smoothstep(4.0, FAR, t);
        let mirror = 0.08 + 0.6 * pow(1 - saturate(-dot(normal, direction)), 4.0);
        colour += share * lerp((1 - mirror) * shade(origin, normal), sky(direction), haze);
        share *= mirror * (1 - haze);
        origin += 0.005 * normal;
        direction = reflect(direction, normal);
    }
    return colour;
}

[shader("compute")]
[numthreads(8, 8, 1)]
void render(uint3 id : SV_DispatchThreadID)
{
    float2 size;
    image.GetDimensions(size.x, size.y);
    float3 colour = 0;
    for (int sample = 0; sample < 4; sample++)
    {
        let pixel = float2(id.xy) + 0.25 + 0.5 * float2(sample & 1, sample >> 1);
        let view = (pixel - size / 2) / size.y;
        colour += trace(float3(0.2, 1.6, -5.2), normalize(float3(view.x, -view.y - 0.19, 1.6))) / 4;
    }
    // A film's curve, and then a display's.
    image[id.xy] = float4(pow(1 - exp(-1.3 * colour), 1 / 2.2), 1);
}
