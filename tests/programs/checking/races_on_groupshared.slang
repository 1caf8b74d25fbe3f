// run: --groups 2 --zeros out=128
// devices: check
RWStructuredBuffer<uint> out;
groupshared uint neighbours[64], reused[64], across[64], one, count, total;

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex)
{
    // Lanes of one wave race too.
    neighbours[i] = i;
    uint sum = neighbours[i ^ 1]; // finding: data race on groupshared `neighbours`

    one = i; // finding: races with the write by thread (0, 0, 0) in group (0, 0, 0)

    reused[i] = i;
    if (i == 0)
        total = 0;
    GroupMemoryBarrierWithGroupSync();
    sum += reused[63 - i];
    reused[i] = sum; // finding: races with the read by thread

    // A fence makes nobody wait.
    across[i] = i;
    GroupMemoryBarrier();
    sum += across[i / 32 * 5]; // finding: data race on groupshared `across`

    if (i == 0)
        count = 0;
    InterlockedAdd(count, 1); // finding: data race on groupshared `count`

    InterlockedAdd(total, 1);
    if (i == 63)
        sum += total; // finding: races with the atomic or coherent write
    out[id] = sum;
}
