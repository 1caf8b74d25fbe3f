// A lane that has returned must not wait for its wave, while that waits at a barrier for the lane.
// needs: waves of 32
// run: --entry inLoop --groups 1 --zeros out=40 --set n=3
// expect out = [0, 1, 2, 173, 173, 173, 173, 0, 1, 2, 173, 173, 173, 173, 0, 1, 2, 173, 173, 173,
//     173, 0, 1, 2, 173, 173, 173, 173, 0, 1, 2, 173, 53, 53, 53, 0, 1, 2, 53, 53]
// run: --entry inBranch --groups 1 --zeros out=40 --set n=3
// expect out = [271, 271, 271, 0, 271, 271, 271, 271, 271, 271, 0, 271, 271, 271, 271, 271, 271, 0,
//     271, 271, 271, 271, 271, 271, 0, 271, 271, 271, 271, 271, 271, 0, 71, 71, 71, 71, 71, 71, 0,
//     71]
// run: --entry inLastBranch --groups 1 --zeros out=40 --set n=3
// expect out = [270, 270, 270, 0, 270, 270, 270, 270, 270, 270, 0, 270, 270, 270, 270, 270, 270, 0,
//     270, 270, 270, 270, 270, 270, 0, 270, 270, 270, 270, 270, 270, 0, 70, 70, 70, 70, 70, 70, 0,
//     70]
RWStructuredBuffer<uint> out;
uniform uint n;

[numthreads(40, 1, 1)]
void inLoop(uint i : SV_GroupIndex)
{
    for (uint k = 0; k < n; k++)
    {
        if (i % 7 == k)
            return;
        GroupMemoryBarrierWithGroupSync();
        out[i] += 1;
    }
    out[i] += 10 * WaveActiveSum(1);
}

[numthreads(40, 1, 1)]
void inBranch(uint i : SV_GroupIndex)
{
    if (n > 0)
    {
        if (i % 7 == n)
            return;
        GroupMemoryBarrierWithGroupSync();
        out[i] += 1;
    }
    out[i] += 10 * WaveActiveSum(1);
}

[numthreads(40, 1, 1)]
void inLastBranch(uint i : SV_GroupIndex)
{
    if (n > 0)
    {
        if (i % 7 == n)
            return;
        GroupMemoryBarrierWithGroupSync();
        out[i] += 10 * WaveActiveSum(1);
    }
}
