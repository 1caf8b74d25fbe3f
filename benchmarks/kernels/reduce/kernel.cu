constexpr unsigned GROUP = 256;

extern "C" __global__ void __launch_bounds__(GROUP)
run(const float *__restrict__ values, float *__restrict__ sums, unsigned n)
{
    __shared__ float partial[GROUP];
    unsigned local = threadIdx.x, i = blockIdx.x * 2 * GROUP + local;
    float sum = 0.0f;
    if (i < n)
        sum = values[i];
    if (i + GROUP < n)
        sum += values[i + GROUP];
    partial[local] = sum;
    __syncthreads();

#pragma unroll
    for (unsigned stride = GROUP / 2; stride > 0; stride >>= 1) {
        if (local < stride)
            partial[local] += partial[local + stride];
        __syncthreads();
    }
    if (local == 0)
        sums[blockIdx.x] = partial[0];
}
