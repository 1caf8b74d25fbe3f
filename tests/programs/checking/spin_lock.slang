// run: --groups 3 --zeros lock=1 --zeros out=1
// devices: check cpu
// expect out = [7140]
RWStructuredBuffer<uint> lock, out;

[numthreads(40, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    // The lane that wins works inside the loop, since it cannot leave while the others spin.
    for (bool done = false; !done;)
    {
        uint held;
        InterlockedCompareExchange(lock[0], 0, 1, held);
        if (held == 0)
        {
            DeviceMemoryBarrier();
            out[0] += id;
            DeviceMemoryBarrier();
            InterlockedExchange(lock[0], 0, held);
            done = true;
        }
    }
}
