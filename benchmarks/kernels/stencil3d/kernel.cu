static __device__ int clamp(int i, int n)
{
    return min(max(i, 0), n - 1);
}

static __device__ float cell(const float *__restrict__ before, int n, int x, int y, int z)
{
    return before[(clamp(z, n) * n + clamp(y, n)) * n + clamp(x, n)];
}

extern "C" __global__ void run(const float *__restrict__ before, float *__restrict__ after, float alpha, int n)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= n || y >= n || z >= n)
        return;
    float centre = cell(before, n, x, y, z);
    float around = cell(before, n, x - 1, y, z) + cell(before, n, x + 1, y, z)
                 + cell(before, n, x, y - 1, z) + cell(before, n, x, y + 1, z)
                 + cell(before, n, x, y, z - 1) + cell(before, n, x, y, z + 1);
    after[(z * n + y) * n + x] = centre + alpha * (around - 6.0f * centre);
}
