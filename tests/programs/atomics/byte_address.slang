// run: --groups 2 --zeros raw=10
// expect raw = [16, "0xfffffff8", "0xffffffff", 5, "0xfffffff0", 15, "0x41000000", "0x4c000000", 0, 16]
RWByteAddressBuffer raw;

[numthreads(8, 1, 1)]
void main(int id : SV_DispatchThreadID)
{
    raw.InterlockedAdd(0, 1u);
    raw.InterlockedMin(4, id - 8);
    raw.InterlockedMax(8, uint(id - 8));
    raw.InterlockedCompareStore(12, 0, 5);
    raw.InterlockedAdd64(16, uint64_t(0xffffffff));
    raw.InterlockedAddF32(24, 0.5);
    half old;
    raw.InterlockedAddF16(30, 1.0h, old);
    raw.InterlockedMaxU64(32, uint64_t(id + 1) << 32);
}
