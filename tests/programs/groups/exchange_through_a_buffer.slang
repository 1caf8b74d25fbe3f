// A value read before a barrier is not read again after it, when the memory has changed.
// run: --groups 1 --zeros out=6
// set data = [1, 2, 3, 4, 5, 6]
// expect data = [60, 50, 40, 30, 20, 10]
// expect out = [16, 25, 34, 43, 52, 61]
RWStructuredBuffer<uint> data, out;

[numthreads(6, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    uint before = data[5 - i];
    DeviceMemoryBarrierWithGroupSync();
    data[i] = 10 * before;
    DeviceMemoryBarrierWithGroupSync();
    out[i] = before + data[5 - i];
}
