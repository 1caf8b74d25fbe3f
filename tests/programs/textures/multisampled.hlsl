// The samples of a pixel lie in layers.
// set colour = [[[1, 2]], [[10, 20]], [[100, 200]]]
// run: --zeros copy=2x1x3 --zeros seen=2 --threads 2
// expect seen = [37, 74]
// expect copy = [1, 2, 2, 0, 100, 200]
Texture2DMS<float, 3> colour;
RWTexture2DMS<float> copy;
RWStructuredBuffer<int> seen;

[numthreads(2, 1, 1)]
void main(uint2 pixel : SV_DispatchThreadID)
{
    uint width, height, samples;
    colour.GetDimensions(width, height, samples);
    float total = 0;
    for (uint i = 0; i < samples; i++)
        total += colour.Load(pixel, i);
    seen[pixel.x] = round(total / samples);
    copy[pixel] = colour[pixel];
    copy.sample[1][pixel] = colour.Load(pixel, 0, int2(1, 0));
    copy.sample[2][pixel] = colour.sample[2][pixel];
}
