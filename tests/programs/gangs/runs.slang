// Single words that are joined into runs. A read comes after a write to its word, one word of each
// record is left alone, and the last record is cut short by the end of the buffer.
// run: --threads 19 --zeros sums=19 --set step=1 --set first=0 --allow bounds
// set data = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4]
// expect data = [20, 13, 7, 4, 16, 11, 5, 2, 22, 19, 3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7,
//   4, 16, 11, 5, 2, 22, 19, 3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7, 4, 16, 11, 5, 2, 22, 19,
//   3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7, 4, 16, 11, 5, 2, 22, 19, 3, 0, 17, 17]
// expect sums = [1304, 1102, 1900, 1708, 1506, 1304, 1102, 1900, 1708, 1506, 1304, 1102, 1900,
//   1708, 1506, 1304, 1102, 1900, 1700]
// run: --threads 19 --zeros sums=19 --set step=7 --set first=3 --allow bounds
// set data = [3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2,
//   9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1, 8, 5, 2, 9, 6,
//   3, 0, 7, 4, 1, 8, 5, 2, 9, 6, 3, 0, 7, 4, 1]
// expect data = [20, 13, 7, 4, 16, 11, 5, 2, 22, 19, 3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7,
//   4, 16, 11, 5, 2, 22, 19, 3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7, 4, 16, 11, 5, 2, 22, 19,
//   3, 0, 18, 17, 1, 8, 24, 15, 9, 6, 20, 13, 7, 4, 16, 11, 5, 2, 22, 19, 3, 0, 18, 17, 1]
// expect sums = [1708, 1304, 1900, 1304, 1900, 1304, 1900, 1506, 1900, 1506, 1102, 1506, 1102,
//   1700, 1102, 1708, 1102, 1708, 1304]
RWStructuredBuffer<int> data;
RWStructuredBuffer<int> sums;
uniform uint step;
uniform uint first;

int update(uint record)
{
    uint at = 4 * record;
    data[at + 1] = data[at] + 10;
    int changed = data[at + 1];
    data[at] = changed + data[at + 2];
    return 100 * changed + data[at + 3];
}

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (step == 1)
        sums[id.x] = update(id.x);
    else
        sums[id.x] = update((step * id.x + first) % 19);
}
