// A thread that has returned counts as arrived, and what it wrote is there to read.
// run: --groups 1 --zeros out=70
// expect out = [1, 1301, 1, 1215, 104, 1, 13, 1307, 1, 1239, 110, 1, 25, 1313, 1, 1263, 116, 1, 37, 1319,
//     1, 1387, 222, 1, 174, 1325, 1, 1411, 228, 1, 192, 1331, 1, 1435, 234, 1, 210, 1337, 1,
//     1459, 340, 1, 471, 1343, 1, 1483, 346, 1, 495, 1349, 1, 1507, 352, 1, 519, 1355, 1,
//     1531, 358, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
RWStructuredBuffer<uint> out;
groupshared uint tile[70];

[numthreads(70, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    if (i % 3 != 2 && i < 60)
        tile[i] = i;
    else
    {
        tile[i] = 100;
        out[i] = 1;
        return;
    }
    for (uint k = 0; k < 3; k++)
    {
        GroupMemoryBarrierWithGroupSync();
        uint next = tile[(i + 1) % 70];
        GroupMemoryBarrierWithGroupSync();
        tile[i] += next;
        if (i / 20 == k && i % 2 == 0)
        {
            out[i] = tile[i];
            return;
        }
    }
    out[i] = tile[i] + 1000;
}
