// A short table and a short local array, indexed differently in each lane.
// run: --threads 24 --zeros out=24
// expect out = [2, 0, 120, 7, 0, 59, 0, 90, 2, 0, 43, 0, 68, 59, 0, 31, 0, 42, 43, 0, 19, 0, 24,
//   31]
RWStructuredBuffer<int> out;
static const int PRIMES[] = { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67 };

[shader("compute")]
[numthreads(24, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    int own[5] = {};
    for (uint k = 0; k < 4; k++)
        own[(id.x + k * k) % 5] += PRIMES[(id.x * 7 + k) % 19];
    out[id.x] = own[id.x * 3 % 5];
}
