// Workers keep their own tallies of a buffer that is only added to, on top of what it held.
// run: --threads 5000
// set bins = [10, 10, 10, 10, 10, 10]
// expect bins = [724, 1439, 1438, 10, 1438, 10]
RWStructuredBuffer<uint> bins;

[shader("compute")]
[numthreads(40, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    InterlockedAdd(bins[id.x * id.x % 7 % 6], id.x % 3);
}
