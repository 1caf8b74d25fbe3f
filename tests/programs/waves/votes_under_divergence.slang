// Lanes part at a branch, a `switch` or a loop's exit, and meet again at its end.
// run: --threads 4 --zeros out=4
// expect out = [[5, 9, 15, 1, 15, 1], [10, 6, 29, 2, 15, 0], [5, 6, 41, 4, 15, 4], [10, 9, 49, 8, 15, 4]]
RWStructuredBuffer<uint[6]> out;

uint active() { return WaveActiveBallot(true).x; }

[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    uint seen[6] = { 0, 0, 0, 0, 0, 0 };
    if (i % 2 == 0)
        seen[0] = active();
    else
        seen[0] = active();
    switch (i)
    {
    case 1:
    case 2:
        seen[1] = active();
        break;
    default:
        seen[1] = active();
    }
    for (uint k = 0;; k++)
    {
        seen[2] += active();
        if (k == i)
        {
            seen[3] = active();
            break;
        }
    }
    seen[4] = active();
    seen[5] = uint(WaveIsFirstLane()) + 2 * uint(WaveActiveAllTrue(i > 0));
    if (i > 1 && WaveActiveAllEqual(uint2(i / 2, 7)) && WaveActiveAnyTrue(i == 3))
        seen[5] += 4;
    out[i] = seen;
}
