// How many groups there were, and the last row of them.
RWStructuredBuffer<uint> out;

[numthreads(2, 3, 1)]
void main(uint3 group : SV_GroupID, uint i : SV_GroupIndex)
{
    if (i > 0)
        return;
    InterlockedAdd(out[0], 1);
    InterlockedMax(out[1], group.y);
}
