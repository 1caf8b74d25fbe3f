// Coordinates that are reflected at both ends.
// run: --threads 40 --zeros sums=40 --set n=40
// set row = [0, 1, 4, 9, 16, 2, 13, 3, 18, 12, 8, 6, 6, 8, 12, 18, 3, 13, 2, 16, 9, 4, 1, 0, 1, 4,
//   9, 16, 2, 13, 3, 18, 12, 8, 6, 6, 8, 12, 18, 3]
// expect sums = [909, 416, 102, 13, 103, 418, 912, 1608, 206, 1306, 308, 1812, 1218, 803, 613, 602,
//   816, 1209, 1804, 301, 1300, 201, 1604, 909, 416, 102, 13, 103, 418, 912, 1608, 206, 1306, 308,
//   1812, 1218, 803, 618, 612, 808]
StructuredBuffer<int> row;
RWStructuredBuffer<int> sums;
uniform int n;

int mirrored(int x)
{
    x = abs(x);
    return row[x >= n ? 2 * n - 2 - x : x];
}

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    sums[id.x] = 100 * mirrored(int(id.x) - 3) + mirrored(int(id.x) + 3);
}
