// Sums handed over by a fence and an atomic are no race, whoever in the group wrote or reads them.
// run: --groups 5 --zeros partial=200 --zeros done=1 --zeros out=40
// expect out = [595, 590, 585, 580, 575, 570, 565, 560, 555, 550, 545, 540, 535, 530, 525, 520, 515, 510,
//     505, 500, 495, 490, 485, 480, 475, 470, 465, 460, 455, 450, 445, 440, 435, 430, 425,
//     420, 415, 410, 405, 400]
RWStructuredBuffer<uint> partial, done, out;
groupshared bool isLast;

[numthreads(40, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint i : SV_GroupIndex)
{
    partial[id] = id;
    AllMemoryBarrierWithGroupSync();
    if (i == 0)
    {
        uint ticket;
        DeviceMemoryBarrier();
        InterlockedAdd(done[0], 1, ticket);
        DeviceMemoryBarrier();
        isLast = ticket == 4;
    }
    AllMemoryBarrierWithGroupSync();
    for (uint k = 0; isLast && k < 5; k++)
        out[i] += partial[40 * k + 39 - i];
}
