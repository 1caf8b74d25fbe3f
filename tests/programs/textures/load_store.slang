// Loads, stores and sizes of every shape. Outside a texture, loads are zero and stores are dropped.
// run: --groups 1 --zeros plane=3x2 --zeros volume=1x2x2 --zeros lines=2x2 --zeros seen=12 --zeros sizes=11
// set source = [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]
// set line = [-1, -2, -3]
// set layers = [[[10, 11]], [[12, 13]], [[14, 15]]]
// expect plane = [[[0, 0], [2, 1], [4, 3]], [[0, 0], [8, 7], [10.5, 9.5]]]
// expect volume = [1, 0, 2, 3]
// expect lines = [0, 0, 6, 7]
// expect seen = [11, 9, 0, 0, 0, -3, 0, 15, 0, 5, 10.5, 0]
// expect sizes = [3, 2, 3, 2, 1, 3, 1, 2, 2, 2, 2]
Texture2D<float2> source;
Texture1D<int> line;
Texture2DArray<uint> layers;
RWTexture2D<float2> plane;
RWTexture3D<uint> volume;
RWTexture1DArray<half> lines;
RWStructuredBuffer<float> seen;
RWStructuredBuffer<uint> sizes;

[numthreads(4, 3, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    plane[id.xy] = source[int2(id.xy) - int2(1, 0)].yx;
    if (any(id.xy != uint2(2, 1)))
        return;
    plane[id.xy] += 0.5;
    volume[uint3(0, 0, 0)] = 1;
    volume[uint3(0, 0, 1)] = 2;
    volume[uint3(0, 1, 1)] = 3;
    volume[uint3(1, 0, 0)] = 4;
    lines[uint2(0, 1)] = 6;
    lines.Store(uint2(1, 1), 7);
    lines[uint2(2, 0)] = 8;

    seen[0] = source.Load(int3(2, 1, 0)).x;
    seen[1] = source.Load(int3(2, 0, 0), int2(-1, 1)).x;
    seen[2] = source.Load(int3(3, 0, 0)).x;
    seen[3] = source.Load(int3(0, -1, 0)).x;
    seen[4] = source.Load(int3(0, 0, 1)).x;
    seen[5] = line[2];
    seen[6] = line.Load(int2(3, 0));
    seen[7] = layers.Load(int4(1, 0, 2, 0));
    seen[8] = layers[uint3(0, 0, 3)];
    seen[9] = source.mips[0][uint2(2, 0)].x;
    seen[10] = plane.Load(int2(2, 1)).x;
    seen[11] = volume[uint3(0, 2, 0)];

    float2 size;
    source.GetDimensions(size.x, size.y);
    sizes[0] = uint(size.x);
    sizes[1] = uint(size.y);
    line.GetDimensions(sizes[2]);
    layers.GetDimensions(sizes[3], sizes[4], sizes[5]);
    volume.GetDimensions(sizes[6], sizes[7], sizes[8]);
    lines.GetDimensions(sizes[9], sizes[10]);
}
