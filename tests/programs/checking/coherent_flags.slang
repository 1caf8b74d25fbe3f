// Each group waits for the one before it. A lane reads the flag for its whole wave.
// run: --groups 6 --zeros ready=6 --zeros rows=24
// devices: check cpu
// expect rows = [0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 21, 24, 28, 32, 36, 40, 45, 50, 55, 60, 66, 72, 78]
globallycoherent RWStructuredBuffer<uint> ready;
RWStructuredBuffer<uint> rows;

[numthreads(4, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint group : SV_GroupID)
{
    uint above = 0;
    if (group > 0)
    {
        while (!WaveActiveAnyTrue(WaveIsFirstLane() && ready[group - 1] != 0)) {}
        DeviceMemoryBarrier();
        above = rows[id - 4];
    }
    rows[id] = above + id;
    DeviceMemoryBarrier();
    if (WaveIsFirstLane())
        ready[group] = 1;
}
