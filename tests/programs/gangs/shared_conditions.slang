// A condition that is used twice in each of many steps is still looked at only once.
// run: --threads 4 --zeros out=4
// set values = [1, 2, 50, 3]
// expect out = [0, 0, 0, 1]
StructuredBuffer<uint> values;
RWStructuredBuffer<uint> out;

[shader("compute")]
[numthreads(4, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    bool ok = id.x < 4;
    [ForceUnroll]
    for (uint step = 0; step < 40; step++)
        ok = (ok & (values[min(id.x + step, 3)] < 9)) & (ok & (id.x != 100 + step));
    if (ok)
        out[id.x] = 1;
}
