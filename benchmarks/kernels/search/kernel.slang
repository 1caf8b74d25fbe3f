// Finds each key's place in a sorted table by bisection: one dependent gather after another.
StructuredBuffer<float> table;
StructuredBuffer<float> keys;
RWStructuredBuffer<uint> places;
uniform uint size;
uniform uint n;

[shader("compute")]
[numthreads(256, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= n)
        return;
    float key = keys[id.x];
    uint low = 0, high = size;
    while (low < high)
    {
        uint middle = (low + high) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[id.x] = low;
}
