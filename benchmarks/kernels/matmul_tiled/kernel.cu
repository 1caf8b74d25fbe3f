constexpr unsigned TILE = 16;

extern "C" __global__ void __launch_bounds__(TILE * TILE)
run(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, unsigned n)
{
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    unsigned lx = threadIdx.x, ly = threadIdx.y;
    unsigned x = blockIdx.x * TILE + lx, y = blockIdx.y * TILE + ly;
    float sum = 0.0f;
    for (unsigned base = 0; base < n; base += TILE) {
        tile_a[ly][lx] = a[y * n + base + lx];
        tile_b[ly][lx] = b[(base + ly) * n + x];
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < TILE; k++)
            sum += tile_a[ly][k] * tile_b[k][lx];
        __syncthreads();
    }
    c[y * n + x] = sum;
}
