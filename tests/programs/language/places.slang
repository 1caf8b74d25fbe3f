// Swizzles, rows, properties, subscripts and bit fields can be written, also as `inout` arguments.
// run: --groups 1 --zeros results=14
// set one = 1
// expect results = [4, 2, 3, 1, 4, 30, 2, 8, 6, -3, 5, 7, 3, 21]
uniform int one;
RWStructuredBuffer<int> results;

struct Halves
{
    int word;
    property int2 parts
    {
        get { return int2(word & 0xFFFF, word >> 16); }
        set { word = newValue.x | newValue.y << 16; }
    }
}

struct Grid
{
    int cells[4];
    __subscript(int row, int column) -> int
    {
        get { return cells[2 * row + column]; }
        set(value) { cells[2 * row + column] = value; }
    }
}

struct Packed { int low : 4; uint high : 28; }

void swap<T>(inout T a, inout T b) { let old = a; a = b; b = old; }
void halve(inout float x) { x /= 2; }

[numthreads(1, 1, 1)]
void main()
{
    int4 v = int4(1, 2, 3, 4);
    v.wx = v.xw;
    for (int i = 0; i < 4; i++)
        results[i] = v[i];

    column_major int2x2 m = int2x2(1, 2, 3, 4);
    m[one].yx = int2(30, 4);
    results[4] = m._m10;
    results[5] = m[one][one];
    results[6] = m._12;

    Halves h = { 0x60007 };
    h.parts.x++;
    results[7] = h.parts.x;
    results[8] = h.word >> 16;

    Packed p = {};
    p.low = 13;
    p.high += 5;
    results[9] = p.low;
    results[10] = p.high;

    Grid g = { 3, 0, 0, 7 };
    swap(g[0, 0], g[one, one]);
    results[11] = g.cells[0];
    results[12] = g.cells[3];

    int answer = 43;
    halve(answer);
    results[13] = answer;
}
