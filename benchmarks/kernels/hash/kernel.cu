extern "C" __global__ void run(const unsigned *__restrict__ keys, unsigned *__restrict__ digests,
                               unsigned rounds, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    unsigned a = keys[i], b = i;
    for (unsigned r = 0; r < rounds; r++) {
        a = (a ^ (a >> 15)) * 0x9E3779B1u + r;
        b = __funnelshift_l(b + a, b + a, 13);
        a ^= b;
    }
    digests[i] = a + b;
}
