// Arrays too large for registers keep the meaning of values: passed, returned, chosen and swapped.

struct Table { int tag; int cells[200]; }

Table filled(int first)
{
    Table table;
    table.tag = first;
    for (int i = 0; i < 200; i++)
        table.cells[i] = first + i;
    return table;
}

int spoilAndRead(Table copy, inout Table original, int at)
{
    original.cells[at] = -1;
    return copy.cells[at];
}

RWStructuredBuffer<Table> tables;
RWStructuredBuffer<int4> out;

// run: --threads 3 --zeros tables=3 --zeros out=3
// expect out = [1000, -1, 2199, 1000, 2001, -1, 1199, 2000, 1002, -1, 2199, 1000]
[shader("compute")]
[numthreads(3, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    Table a = filled(1000), b = filled(2000);
    for (uint i = 0; i < id.x; i++)
    {
        Table kept = a;
        a = b;
        b = kept;
    }
    tables[id.x] = a;
    int before = spoilAndRead(a, a, id.x);
    Table chosen = before > 0 ? b : a;
    out[id.x] = int4(before, a.cells[id.x], chosen.cells[199], tables[id.x].tag);
}
