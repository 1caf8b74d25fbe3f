extern "C" __global__ void run(const unsigned *__restrict__ starts, const unsigned *__restrict__ columns,
                               const float *__restrict__ values, const float *__restrict__ x,
                               float *__restrict__ y, unsigned rows)
{
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    unsigned end = starts[row + 1];
    float sum = 0.0f;
    for (unsigned k = starts[row]; k < end; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}
