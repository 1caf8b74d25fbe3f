// An argument keeps its value when the callee writes the buffer that it came from, by another name.
// run: --groups 1 --zeros target=1 --alias source=target --zeros seen=2
// expect seen = [0, 7]
struct Big { uint words[100]; };

StructuredBuffer<Big> source;
RWStructuredBuffer<Big> target;
RWStructuredBuffer<uint> seen;

uint overwrite(Big big, uint at)
{
    target[0].words[at] = 7;
    return big.words[at];
}

[numthreads(1, 1, 1)]
void main(uint3 id: SV_DispatchThreadID)
{
    seen[0] = overwrite(source[0], id.x);
    seen[1] = source[0].words[id.x];
}
