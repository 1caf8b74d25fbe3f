// An atomic sum keeps subnormal floats, which NVIDIA's own instruction would flush.
// needs: exact floats
// run: --threads 4
// set sums = [0, 1e-45, 1]
// set steps = [1e-45, 0, 1e-45]
// expect sums = ["0x4", "0x1", 1]
RWStructuredBuffer<Atomic<float>> sums;
StructuredBuffer<float> steps;

[numthreads(4, 1, 1)]
void main()
{
    for (int i = 0; i < 3; i++)
        sums[i].add(steps[i]);
}
