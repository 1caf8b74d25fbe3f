// run: --groups 3 --zeros counter=1 --zeros last=1 --zeros chain=24 --zeros cleared=1 --zeros mine=8
// devices: check
RWStructuredBuffer<uint> counter, last, chain, cleared, mine;

[numthreads(8, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex, uint group : SV_GroupID)
{
    counter[0] += 1; // finding: data race on buffer `counter`
    if (i == 0)
        last[0] = group; // finding: this write by thread (8, 0, 0) in group (1, 0, 0)

    // A barrier orders nothing between groups.
    chain[id] = id;
    if (id == 0)
        cleared[0] = 0;
    AllMemoryBarrierWithGroupSync();
    uint next = chain[(id + 8) % 24]; // finding: no barrier orders two groups
    InterlockedAdd(cleared[0], next); // finding: data race on buffer `cleared`
    mine[i] = next;                   // finding: found 16 times
}
