// Under divergence, each active thread gets a ticket of its own and one wins the race to claim.
// run: --groups 3 --zeros next=2 --zeros taken=52 --zeros claim=1 --zeros winners=1
// expect next = [25, 25]
// expect taken = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
//     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0]
// expect winners = [1]
RWStructuredBuffer<uint> next, taken, claim, winners;

[numthreads(50, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    if (id % 3 != 1)
        return;
    uint ticket, owner;
    InterlockedAdd(next[id % 2], 1, ticket);
    InterlockedAdd(taken[2 * ticket + id % 2], 1);
    InterlockedCompareExchange(claim[0], 0, id, owner);
    if (owner == 0)
        InterlockedAdd(winners[0], 1);
}
