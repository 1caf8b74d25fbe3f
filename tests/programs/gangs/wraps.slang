// Neighbours on a torus. The launch is wider than the image in the second case.
// run: --threads 32,2 --zeros found=64 --set width=32 --gang 8
// set table = [0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8,
//   3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0,
//   0, 1, 4, 0, 7, 6, 8, 1, 6, 4]
// expect found = [14, 0, 17, 46, 8, 71, 66, 84, 13, 64, 48, 33, 40, 80, 31, 4, 0, 17, 46, 8, 71,
//   66, 84, 13, 64, 48, 33, 40, 80, 31, 0, 1, 7, 46, 8, 71, 66, 84, 13, 64, 48, 33, 40, 80, 31, 4,
//   0, 17, 46, 8, 71, 66, 84, 13, 64, 48, 33, 40, 80, 31, 4, 0, 14, 40]
// run: --threads 32,2 --zeros found=64 --set width=21 --gang 8
// set table = [0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8,
//   3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0, 0, 1, 4, 0, 7, 6, 8, 1, 6, 4, 3, 4, 8, 3, 0,
//   0, 1, 4, 0, 7, 6, 8, 1, 6, 4]
// expect found = [64, 0, 17, 46, 8, 71, 66, 84, 13, 64, 48, 33, 40, 80, 31, 4, 0, 17, 46, 0, 71,
//   64, 0, 17, 46, 8, 71, 66, 84, 13, 64, 48, 46, 84, 13, 64, 48, 33, 40, 80, 31, 4, 0, 17, 46, 8,
//   71, 66, 84, 13, 64, 48, 31, 46, 84, 13, 64, 48, 33, 40, 80, 31, 4, 0]
StructuredBuffer<int> table;
RWStructuredBuffer<int> found;
uniform uint width;

[numthreads(8, 2, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint row = id.y * width;
    found[id.y * 32 + id.x] = 10 * table[row + (id.x + width - 1) % width] + table[row + (id.x + 2) % width];
}
