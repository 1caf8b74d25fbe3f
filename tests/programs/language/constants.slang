// Sizes and case labels may come from generics, tables, floats and calls.
// run: --groups 1 --zeros results=8
// expect results = [12, 30, 5, 8, 4, 25, 3, 16]
// run: --groups 1 --zeros results=8 --set scale=5
// expect results = [12, 30, 5, 8, 4, 25, 5, 16]
RWStructuredBuffer<int> results;
[SpecializationConstant] const int scale = 3;

static const int SIZES[] = { 10, 20, 30 };
static const uint WIDER = max(5, 2);
[Flags] enum Side { Left, Right, Top, Bottom }

struct Tile<let N : int> { static const int AREA = N * (N + 1); int cells[AREA]; }
int square(int x) { return x * x; }

[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    Tile<3> tile;
    int a[SIZES[2]], b[WIDER], c[int(2.25 * 2)], d[square(WIDER)];
    results[0] = countof(tile.cells);
    results[1] = a.getCount();
    results[2] = b.getCount();
    results[3] = int(Side.Bottom);
    results[4] = c.getCount();
    results[5] = d.getCount();
    results[6] = scale;
    switch (SIZES[id + 1])
    {
    case SIZES[1]:
        results[7] = sizeof(Tuple<int8_t, double>);
    }
}
