// Wave operations under divergence agree with what each lane can count for itself.
// run: --groups 1 --zeros wrong=1
// expect wrong = [0]
RWStructuredBuffer<uint> wrong;

[numthreads(35, 2, 1)]
void main(uint i : SV_GroupIndex)
{
    uint first = i - WaveGetLaneIndex(), end = min(first + WaveGetLaneCount(), 70);
    if (i % 5 == 4)
        return;
    for (uint turn = 0; turn <= i % 3; turn++)
    {
        uint sum = 0, before = 0, lowest = i;
        for (uint other = first; other < end; other++)
            if (other % 5 != 4 && other % 3 >= turn && other % 2 == i % 2)
            {
                sum += other;
                before += other < i ? 1 : 0;
                lowest = min(lowest, other);
            }
        bool right;
        if (i % 2 == 0)
            right = (WaveActiveSum(i) == sum) & (WavePrefixCountBits(true) == before);
        else
            right = WaveReadLaneFirst(i) == lowest;
        InterlockedAdd(wrong[0], right ? 0 : 1);
    }
}
