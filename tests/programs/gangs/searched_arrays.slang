// A short local array is searched for the index that each thread has, which may be past its end.
// run: --threads 20 --zeros found=20 --allow bounds
// expect found = [0, 1, 1, 6, 4, 15, 9, 25, 16, 37, 16, 66, 7031, 85, 49, 107, 11061, 153, 1064,
//   163]
RWStructuredBuffer<uint> found;

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint bins[16] = {};
    for (uint k = 0; k < id.x; k++)
        bins[(id.x * k + k) % 18] += k + 1;
    uint even = 0;
    for (uint j = 0; j < 16; j += 2)
        even += bins[j];
    found[id.x] = 1000 * bins[5 * id.x % 18] + even;
}
