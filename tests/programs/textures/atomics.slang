// Texels take atomics. One outside the texture changes nothing, and finds zero.
// run: --groups 2 --zeros counts=3x2 --zeros outside=1
// set greatest = [-5, -5]
// expect counts = [16, 16, 16, 16, 16, 16]
// expect greatest = [126, 127]
// expect outside = [0]
// run: --groups 1 --zeros counts=3x2 --zeros greatest=2 --zeros outside=1 --format counts=r8uint
// fails: an atomic needs a texture whose format is its own type
RWTexture2D<uint> counts;
RWTexture1D<int> greatest;
RWStructuredBuffer<uint> outside;

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint found;
    InterlockedAdd(counts[uint2(id.x % 4, id.x / 4 % 2)], 1, found);
    if (id.x % 4 == 3)
        InterlockedOr(outside[0], found);
    InterlockedMax(greatest[id.x % 2], int(id.x));
}
