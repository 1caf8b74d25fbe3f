// Uniforms that fit neither a CUDA kernel's parameters nor a uniform binding, read from a callee too.
// run: --threads 2 --zeros out=2 --zero-unbound --set table[19999]=7 --set table[3]=40 --set at=19999
// expect out = [47, 48]
uniform uint table[20000];
uniform uint at;
RWStructuredBuffer<uint> out;
static uint own[40];

[noinline]
uint look(uint i)
{
    own[at % 40] += table[3];
    return table[i];
}

[numthreads(2, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    for (uint k = 0; k < 40; k++)
        own[k] = i;
    uint found = look(at);
    out[i] = found + own[at % 40];
}
