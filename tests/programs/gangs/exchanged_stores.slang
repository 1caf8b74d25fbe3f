// A store to `index ^ step` is a shuffle, as is its mask. With an offset the lanes are not aligned.
// run: --threads 40 --zeros moved=44 --set step=1 --set offset=0 --allow bounds
// expect moved = [1, 0, 0, 2, 5, 4, 7, 0, 0, 8, 11, 10, 13, 0, 0, 14, 17, 16, 19, 0, 0, 20, 23, 22,
//   25, 0, 0, 26, 29, 28, 31, 0, 0, 32, 35, 34, 37, 0, 0, 38, 0, 0, 0, 0]
// run: --threads 40 --zeros moved=44 --set step=5 --set offset=0 --allow bounds
// expect moved = [5, 4, 7, 0, 1, 0, 0, 2, 13, 0, 0, 14, 0, 8, 11, 10, 0, 20, 23, 22, 17, 16, 19, 0,
//   29, 28, 31, 0, 25, 0, 0, 26, 37, 0, 0, 38, 0, 32, 35, 34, 0, 0, 0, 0]
// run: --threads 40 --zeros moved=44 --set step=19 --set offset=0 --allow bounds
// expect moved = [19, 0, 17, 16, 23, 22, 0, 20, 0, 26, 25, 0, 31, 0, 29, 28, 0, 2, 1, 0, 7, 0, 5,
//   4, 11, 10, 0, 8, 0, 14, 13, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
// run: --threads 40 --zeros moved=44 --set step=6 --set offset=3 --allow bounds
// expect moved = [0, 4, 1, 2, 0, 0, 0, 0, 11, 0, 0, 10, 7, 8, 5, 0, 19, 20, 17, 0, 0, 16, 13, 14,
//   0, 28, 25, 26, 23, 0, 0, 22, 35, 0, 0, 34, 31, 32, 29, 0, 0, 0, 0, 0]
RWStructuredBuffer<uint> moved;
uniform uint step;
uniform uint offset;

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x % 3 != 0)
        moved[(id.x + offset) ^ step] = id.x;
}
