// Each thread runs along its own row, four trips at a time. The last rows are cut short by the
// end of the buffer, and some threads leave in the middle of a four.
// run: --threads 13 --zeros sums=13 --set n=11 --set stop=99 --allow bounds
// set matrix = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0,
//   7, 4, 1, 8, 5, 2, 9, 6]
// expect sums = [45, 48, 51, 54, 47, 50, 53, 46, 49, 52, 42, 0, 0]
// run: --threads 13 --zeros sums=13 --set n=4 --set stop=99 --allow bounds
// set matrix = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0,
//   7, 4, 1, 8, 5, 2, 9, 6]
// expect sums = [12, 14, 16, 18, 20, 22, 24, 16, 18, 20, 12, 0, 0]
// run: --threads 13 --zeros sums=13 --set n=3 --set stop=99 --allow bounds
// set matrix = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0,
//   7, 4, 1, 8, 5, 2, 9, 6]
// expect sums = [11, 10, 9, 18, 17, 16, 15, 14, 13, 12, 11, 0, 0]
// run: --threads 13 --zeros sums=13 --set n=11 --set stop=25 --allow bounds
// set matrix = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0,
//   7, 4, 1, 8, 5, 2, 9, 6]
// expect sums = [-7, -7, -7, -6, -6, -7, -5, -6, -6, -6, -7, 0, 0]
StructuredBuffer<int> matrix;
RWStructuredBuffer<int> sums;
uniform int n;
uniform int stop;

[shader("compute")]
[numthreads(13, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    int sum = 0;
    for (int k = 1; k <= n; k++)
    {
        sum += matrix[int(id.x) * 9 + k];
        if (sum > stop)
        {
            sum = -k;
            break;
        }
    }
    sums[id.x] = sum;
}
