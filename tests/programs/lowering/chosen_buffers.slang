// A buffer that is chosen at run time keeps its own bounds, through calls, arrays and loops.

StructuredBuffer<int> few;
StructuredBuffer<int> many;
RWStructuredBuffer<int2> out;

[noinline] int at(StructuredBuffer<int> values, uint index) { return values[index]; }

// run: --threads 4 --zeros out=4
// set few = [1, 2]
// set many = [10, 20, 30, 40]
// expect out = [1, 10, 20, 2, 0, 30, 40, 0]
// devices: cpu
[shader("compute")]
[numthreads(4, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    StructuredBuffer<int> all[6] = { few, many, few, many, few, many };
    StructuredBuffer<int> other = many;
    for (uint i = 0; i < id.x; i++)
        other = all[i];
    out[id.x] = int2(at(all[id.x], id.x), other[id.x]);
}
