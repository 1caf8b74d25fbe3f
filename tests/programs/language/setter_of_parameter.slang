// A setter that writes only to a buffer needs no writable object.
// run: --groups 1 --zeros table.cells=2
// expect table.cells = [7, 14]

struct Table
{
    RWStructuredBuffer<int> cells;
    __subscript(uint index) -> int
    {
        get { return cells[index]; }
        set { cells[index] = newValue; }
    }
}

Table table;

[numthreads(1, 1, 1)]
void main()
{
    no_diff int seven = 7;
    table[0] = seven;
    table[1] += 2 * table[0];
}
