constexpr unsigned BINS = 256, PER_THREAD = 32;

static __device__ unsigned luminance(unsigned pixel)
{
    return (54 * (pixel & 255) + 183 * ((pixel >> 8) & 255) + 19 * ((pixel >> 16) & 255)) >> 8;
}

extern "C" __global__ void __launch_bounds__(BINS)
run(const unsigned *__restrict__ pixels, unsigned *__restrict__ bins, unsigned n)
{
    __shared__ unsigned counts[BINS];
    unsigned local = threadIdx.x;
    counts[local] = 0;
    __syncthreads();

#pragma unroll
    for (unsigned k = 0; k < PER_THREAD; k++) {
        unsigned i = (blockIdx.x * PER_THREAD + k) * BINS + local;
        if (i < n)
            atomicAdd(&counts[luminance(pixels[i])], 1);
    }
    __syncthreads();

    if (counts[local] != 0)
        atomicAdd(&bins[local], counts[local]);
}
