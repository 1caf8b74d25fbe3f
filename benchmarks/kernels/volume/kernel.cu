#include "float3.cuh"

static __device__ float trilinear(const float *__restrict__ voxels, int n, float3 p)
{
    auto corner = [n](float at) { return min(max(int(at), 0), n - 2); };
    int x = corner(p.x), y = corner(p.y), z = corner(p.z);
    float3 f = p - float3{float(x), float(y), float(z)};
    const float *near = voxels + ((z * n + y) * n + x), *far = near + n * n;
    float front = mix(mix(near[0], near[1], f.x), mix(near[n], near[n + 1], f.x), f.y);
    float back = mix(mix(far[0], far[1], f.x), mix(far[n], far[n + 1], f.x), f.y);
    return mix(front, back, f.z);
}

extern "C" __global__ void run(const float *__restrict__ voxels, float *__restrict__ image, int n, unsigned size)
{
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size || y >= size)
        return;
    float u = (x + 0.5f) / size - 0.5f, v = (y + 0.5f) / size - 0.5f, side = n - 1;
    float3 eye = float3{-0.7f, -0.4f, -1.1f} * side;
    float3 direction = normalize({1.2f + u, 0.9f + 1.3f * v, 1.6f - 0.75f * u});
    float3 entries = eye * -1.0f / direction, exits = (float3{side, side, side} - eye) / direction;
    float start = fmaxf(fmaxf(entries.x, entries.y), entries.z);
    float end = fminf(fminf(exits.x, exits.y), exits.z);

    float colour = 0.0f, clear = 1.0f;
    for (float t = start; t < end && clear > 0.02f; t += 1.0f) {
        float density = trilinear(voxels, n, eye + direction * t);
        float opacity = 0.25f * __saturatef(density - 0.5f);
        colour += clear * opacity * density;
        clear *= 1.0f - opacity;
    }
    image[y * size + x] = colour;
}
