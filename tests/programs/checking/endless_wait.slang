// run: --groups 2 --zeros ready=2
// devices: check
globallycoherent RWStructuredBuffer<uint> ready;

[numthreads(4, 1, 1)]
void main(uint group : SV_GroupID)
{
    while (group == 0 && ready[1] == 0) {} // finding: endless loop
    ready[group] = 1;
}
