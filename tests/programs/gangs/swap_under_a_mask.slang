// LLVM 22.1 can move a masked load below a masked store to the same place, which loses a value.
// run: --threads 20
// set a = [0, 7, 14, 1, 8, 15, 2, 9, 16, 3, 10, 17, 4, 11, 18, 5, 12, 19, 6, 13]
// set b = [5, 16, 7, 18, 9, 0, 11, 2, 13, 4, 15, 6, 17, 8, 19, 10, 1, 12, 3, 14]
// expect a = [0, 7, 7, 1, 8, 0, 2, 2, 13, 3, 10, 6, 4, 8, 18, 5, 1, 12, 3, 13]
// expect b = [5, 16, 14, 18, 9, 15, 11, 9, 16, 4, 15, 17, 17, 11, 19, 10, 12, 19, 6, 14]
RWStructuredBuffer<int> a, b;

[shader("compute")]
[numthreads(4, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (a[id.x] > b[id.x])
    {
        int kept = a[id.x];
        a[id.x] = b[id.x];
        b[id.x] = kept;
    }
}
