// Mip levels: given one at a time or averaged, and chosen by number or by gradients.
// set image = [[0, 4, 8, 12], [16, 20, 24, 28]]
// run: --groups 1 --zeros seen=10 --mips image
// expect seen = [10, 18, 14, 0, 5, 12, 14, 10, 2, 3]
// expect image.mips[1] = [10, 18]
// run: --groups 1 --zeros seen=10
// set image.mips[1] = [[100, 200]]
// expect seen = [100, 200, 0, 0, 50, 100, 100, 100, 2, 2]
// run: --groups 1 --zeros seen=10 --mips image
// set how = {"mip_filter": "point", "max_lod": 1}
// expect seen = [10, 18, 14, 0, 0, 10, 10, 10, 2, 3]
// run: --groups 1 --zeros seen=10
// set image.mips[1] = [[1, 2, 3]]
// fails: that level has 2x1x1 texels of r32float, not 3x1x1
Texture2D<float> image;
SamplerState how;
RWStructuredBuffer<float> seen;

[numthreads(1, 1, 1)]
void main()
{
    seen[0] = image.Load(int3(0, 0, 1));
    seen[1] = image.mips[1][uint2(1, 0)];
    seen[2] = image.Load(int3(0, 0, 2));
    seen[3] = image.SampleLevel(how, 0.0, -1);
    seen[4] = image.SampleLevel(how, 0.0, 0.5);
    seen[5] = image.SampleLevel(how, 0.0, 1.5);
    seen[6] = image.SampleLevel(how, 0.0, 100);
    seen[7] = image.SampleGrad(how, 0.0, float2(0.25, 0), float2(0, 1));
    uint width, height, levels;
    image.GetDimensions(1, width, height, levels);
    seen[8] = width * height;
    seen[9] = levels;
}
