static __device__ float normal_cdf(float d)
{
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f
                 + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void run(const float *__restrict__ spots, const float *__restrict__ strikes,
                               const float *__restrict__ years, float *__restrict__ calls,
                               float *__restrict__ puts, float rate, float sigma, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float spot = spots[i], strike = strikes[i], t = years[i];
    float spread = sigma * sqrtf(t);
    float d = (logf(spot / strike) + (rate + 0.5f * sigma * sigma) * t) / spread;
    float discounted = strike * expf(-rate * t);
    float call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    calls[i] = call;
    puts[i] = call - spot + discounted;
}
