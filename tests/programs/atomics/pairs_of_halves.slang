// Each of 8 threads adds to both halves of each pair.
// run: --zeros pairs=3 --threads 8
// expect pairs = [8, 28, 16, 4, -8, -28]
RWStructuredBuffer<half2> pairs;

[numthreads(8, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    half2 original;
    __atomic_add(pairs[0], half2(1, i));
    InterlockedAddF16x2(&pairs[1], half2(2, 0.5), original);
    __atomic_reduce_sub(pairs[2], half2(1, i));
}
