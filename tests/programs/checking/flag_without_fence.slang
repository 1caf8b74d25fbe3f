// The last group to finish adds up what the others left, but nothing puts their sums before their tickets.
// run: --groups 4 --zeros partial=4 --zeros done=1 --zeros out=1
// devices: check
RWStructuredBuffer<uint> partial, done, out;

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    partial[group] = group + 1;
    uint ticket;
    InterlockedAdd(done[0], 1, ticket);
    for (uint k = 0; ticket == 3 && k < 4; k++)
        out[0] += partial[k]; // finding: data race on buffer `partial`
}
