// What an earlier group or an earlier turn of a loop wrote does not count.
// run: --groups 2 --zeros out=2
// expect out = [12, 0]
RWStructuredBuffer<int> out;
groupshared int shared;

[numthreads(1, 1, 1)]
void main(int group : SV_GroupID)
{
    if (group == 0)
        shared = 5;
    out[group] = shared; // finding: first by thread (1, 0, 0)
    for (int k = 0; k < 2 - 2 * group; k++)
    {
        int fresh[2];
        fresh[k] = 7;
        out[group] += fresh[0]; // finding: found 1 time
    }
}
