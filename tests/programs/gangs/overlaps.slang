// A read sees an earlier write through another name for its buffer, in each kind of access that a
// gang would otherwise make ahead of its place. Each thread counts the reads that miss the write.
// devices: cpu check
// run: --entry resampled --groups 1 --zeros target=512 --alias source=target --zeros missed=1 --set scale=1
// expect missed = [0]
// run: --entry neighbours --groups 1 --zeros target=512 --alias source=target --zeros missed=1 --set scale=1
// expect missed = [0]
// run: --entry rows --groups 1 --zeros target=512 --alias source=target --zeros missed=1 --set scale=1
// expect missed = [0]
StructuredBuffer<uint> source;
RWStructuredBuffer<uint> target;
RWStructuredBuffer<uint> missed;
uniform float scale;

void expect(uint seen, uint written)
{
    if (seen != written)
        InterlockedAdd(missed[0], 1);
}

[numthreads(16, 2, 1)]
void resampled(uint3 id: SV_DispatchThreadID)
{
    uint column = uint(id.x * scale);
    uint above = id.y * 64 + column;
    uint below = (id.y + 2) * 64 + column;
    target[id.y * 64 + id.x + 32] = above + below;
    target[below] = source[above] + 7;
    expect(source[below], 7);
}

[numthreads(32, 1, 1)]
void neighbours(uint3 id: SV_DispatchThreadID)
{
    uint at = uint(id.x * scale) * 2;
    target[at + 1] = source[at] + 7;
    expect(source[at + 1], 7);
}

[numthreads(32, 1, 1)]
void rows(uint3 id: SV_DispatchThreadID)
{
    uint length = uint(16 * scale), start = id.x * length, last = 0;
    for (uint i = 0; i < length - 1; i++)
    {
        last = source[start + i];
        target[start + i + 1] = last + 1;
    }
    expect(last, 14);
}
