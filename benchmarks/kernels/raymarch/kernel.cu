#include "float3.cuh"

constexpr float FAR = 30.0f;

static __device__ float blend(float a, float b)
{
    float h = fmaxf(0.3f - fabsf(a - b), 0.0f);
    return fminf(a, b) - h * h * (0.25f / 0.3f);
}

static __device__ float scene(float3 p)
{
    float3 q = {p.x - 3.0f * floorf(p.x * (1.0f / 3.0f) + 0.5f), p.y,
                p.z - 3.0f * floorf(p.z * (1.0f / 3.0f) + 0.5f)};
    float ball = length(q - float3{0.0f, 1.2f, 0.0f}) - 0.45f;
    float across = sqrtf(q.x * q.x + q.z * q.z) - 0.8f, up = q.y - 0.4f;
    float ring = sqrtf(across * across + up * up) - 0.15f;
    float post = length({fmaxf(fabsf(q.x) - 0.15f, 0.0f), fmaxf(fabsf(q.y) - 0.8f, 0.0f),
                         fmaxf(fabsf(q.z) - 0.15f, 0.0f)}) - 0.05f;
    return fminf(fminf(p.y, ring), blend(ball, post));
}

static __device__ float shade(float3 p)
{
    const float e = 0.01f, here = scene(p);
    float3 normal = normalize({scene({p.x + e, p.y, p.z}) - here, scene({p.x, p.y + e, p.z}) - here,
                               scene({p.x, p.y, p.z + e}) - here});
    float3 sun = {0.48f, 0.64f, -0.6f};
    float light = dot(normal, sun);
    if (light <= 0.0f)
        return 0.1f;
    float shadow = 1.0f, t = 0.05f;
    for (int i = 0; i < 32 && t < 4.0f; i++) {
        float d = scene(p + sun * t);
        shadow = fminf(shadow, 8.0f * d / t);
        if (shadow < 0.01f)
            return 0.1f;
        t += fmaxf(d, 0.02f);
    }
    return 0.1f + 0.9f * light * shadow;
}

extern "C" __global__ void run(float *__restrict__ image, unsigned width, unsigned height)
{
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float u = (x + 0.5f - 0.5f * width) / height, v = (y + 0.5f - 0.5f * height) / height;
    float3 eye = {1.1f, 2.5f, -1.3f}, direction = normalize({u, -v - 0.3f, 1.0f});
    float colour = 0.7f, t = 0.0f;
    bool hit = false;
    for (int i = 0; i < 128 && t < FAR; i++) {
        float d = scene(eye + direction * t);
        if (d < 0.001f) {
            hit = true;
            break;
        }
        t += d;
    }
    if (hit)
        colour = mix(shade(eye + direction * t), colour, t / FAR);
    image[y * width + x] = colour;
}
