// `--allow` silences one kind of finding, and leaves the others.
// run: --threads 4 --zeros out=2 --allow race --allow unwritten --allow barrier --allow assert
// devices: check
RWStructuredBuffer<uint> out;

[numthreads(4, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    uint unwritten;
    out[0] = unwritten;
    if (i == 0)
        GroupMemoryBarrierWithGroupSync();
    assert(i == 0);
    out[i] = 1; // finding: index 2, length 2
}
