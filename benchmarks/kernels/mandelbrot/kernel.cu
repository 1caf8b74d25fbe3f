extern "C" __global__ void run(unsigned *__restrict__ counts, unsigned width, unsigned height,
                               unsigned limit, float pitch)
{
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float cx = -2.125f + x * pitch, cy = -1.125f + y * pitch;
    float zx = cx, zy = cy;
    unsigned count = 0;
    while (count < limit && zx * zx + zy * zy <= 4.0f) {
        float next = zx * zx - zy * zy + cx;
        zy = 2.0f * zx * zy + cy;
        zx = next;
        count++;
    }
    counts[y * width + x] = count;
}
