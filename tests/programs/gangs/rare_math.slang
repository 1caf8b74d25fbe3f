// The slow paths of `rsqrt` and `sin` are calls, which must leave the whole of every vector alone.
// run: --threads 40 --zeros results=40 --set tiny=0 --set huge=1e10
// expect results = [1, 4, 7, 10, 13, 16, 19, 22, 25, 28, 31, 34, 37, 40, 43, 46, 49, 52, 55, 58, 61,
//   64, 67, 70, 73, 76, 79, 82, 85, 88, 91, 94, 97, 100, 103, 106, 109, 112, 115, 118]
RWStructuredBuffer<uint> results;
uniform float tiny;
uniform float huge;

[shader("compute")]
[numthreads(8, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    uint own = results[id.x] + id.x;
    uint sum = 1;
    // sin(1e10) is -0.4875.
    if (isinf(rsqrt(tiny)))
        sum += own;
    if (abs(sin(huge) + 0.4875) < 0.001)
        sum += own;
    if (isinf(rsqrt(id.x % 2 == 0 ? tiny : 1.0)) == (id.x % 2 == 0))
        sum += own;
    results[id.x] = sum;
}
