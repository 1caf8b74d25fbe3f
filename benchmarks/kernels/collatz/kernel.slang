// The length of each number's Collatz sequence: a loop whose length differs widely between neighbours.
StructuredBuffer<uint> starts;
RWStructuredBuffer<uint> lengths;
uniform uint n;

[shader("compute")]
[numthreads(64, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= n)
        return;
    uint steps = 0;
    for (uint x = starts[id.x]; x > 1; steps++)
    {
        if (x % 2 == 0)
            x /= 2;
        else
            x = 3 * x + 1;
    }
    lengths[id.x] = steps;
}
