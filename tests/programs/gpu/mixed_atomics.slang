// One buffer takes 64-bit, 32-bit and float atomics, beside plain accesses of each width.
// run: --threads 64
// set cells = [{"wide": "0xffffffff", "least": 5, "sum": 0.5, "tag": 7, "flag": 1, "plain": 2.5}]
// expect cells = [{"wide": 279172874303, "least": -31, "sum": 16.5, "tag": 8, "flag": 1, "plain": 5}]
struct Cell
{
    uint64_t wide;
    int least;
    Atomic<float> sum;
    uint16_t tag, flag;
    float plain;
}

RWStructuredBuffer<Cell> cells;

[numthreads(32, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    InterlockedAdd(cells[0].wide, 0x100000001ull);
    InterlockedMin(cells[0].least, 32 - int(i));
    cells[0].sum.add(0.25);
    if (i == 9)
    {
        cells[0].tag += cells[0].flag;
        cells[0].plain *= 2;
    }
}
