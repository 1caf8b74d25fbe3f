// Integers saturate too. Typed buffers have formats, and an attribute can declare one.
// run: --groups 1 --zeros small=1x1 --zeros packed=1x1 --zeros declared=1x1 --zeros typed=2 --format small=rg8sint --format packed=rgb10a2uint --format typed=rg8unorm --format input=r8snorm
// set input = [0.5, -7]
// expect small = [-128, 127]
// expect packed = [1023, 5, 1023, 3]
// expect declared = [0.2, 1]
// expect typed = [0.5058824, 0, 1, 0.5058824] within 1e-7
RWTexture2D<int2> small;
RWTexture2D<uint4> packed;
[[vk::image_format("rg8")]] RWTexture2D<unorm float2> declared;
Buffer<float> input;
RWBuffer<float2> typed;

[numthreads(1, 1, 1)]
void main(uint2 id : SV_DispatchThreadID)
{
    small[id] = int2(-1000, 1000);
    packed[id] = uint4(4000000000, 5, 1024, 4);
    declared[id] = float2(0.201, 3);
    typed[0] = float2(input[0], input[1]);
    typed[1] = float2(9, typed[0].x);
}
