// A store rounds and saturates to the texture's format, and a later load sees what was kept.
// set values = [[-0.5, 0.3, 1.5, 0.5], [0.001, 70000, "nan", -2]]
// run: --zeros image=2x1 --zeros seen=2 --format image=rgba8unorm
// expect seen = [0, 0.29803922, 1, 0.5019608, 0, 1, 0, 0]
// expect image = [0, 0.29803922, 1, 0.5019608, 0, 1, 0, 0]
// run: --zeros image=2x1 --zeros seen=2 --format image=bgra8unorm
// expect seen = [0, 0.29803922, 1, 0.5019608, 0, 1, 0, 0]
// expect image = [0, 0.29803922, 1, 0.5019608, 0, 1, 0, 0]
// run: --zeros image=2x1 --zeros seen=2 --format image=rgba8unorm-srgb
// expect seen = [0, 0.30054379, 1, 0.5019608, 0.00091058, 1, 0, 0] within 1e-7
// expect image = [0, 0.30054379, 1, 0.5019608, 0.00091058, 1, 0, 0] within 1e-7
// run: --zeros image=2x1 --zeros seen=2 --format image=rg8snorm
// expect seen = [-0.503937, 0.2992126, 0, 1, 0, 1, 0, 1] within 1e-7
// run: --zeros image=2x1 --zeros seen=2 --format image=r8unorm
// expect seen = [0, 0, 0, 1, 0, 0, 0, 1]
// run: --zeros image=2x1 --zeros seen=2 --format image=rgba16unorm
// expect seen = [0, 0.29999237, 1, 0.50000763, 0.0010071, 1, 0, 0] within 1e-7
// run: --zeros image=2x1 --zeros seen=2 --format image=rgba16float
// expect seen = [-0.5, 0.30004883, 1.5, 0.5, 0.0010004044, "inf", "nan", -2]
// run: --zeros image=2x1 --zeros seen=2 --format image=rgb10a2unorm
// expect seen = [0, 0.30009775, 1, 0.6666667, 0.00097752, 1, 0, 0] within 1e-7
// run: --zeros image=2x1 --zeros seen=2 --format image=rg11b10ufloat
// expect seen = [0, 0.30078125, 1.5, 1, 0.00100708, 65024, "nan", 1] within 1e-8
// expect image = [0, 0.30078125, 1.5, 1, 0.00100708, 65024, "nan", 1] within 1e-8
// run: --zeros image=2x1 --zeros seen=2 --format image=rgb32float
// expect seen = [-0.5, 0.3, 1.5, 1, 0.001, 70000, "nan", 1]
// run: --zeros image=2x1 --zeros seen=2 --format image=rgba8uint
// fails: cannot be stored as rgba8uint
StructuredBuffer<float4> values;
RWTexture2D<float4> image;
RWStructuredBuffer<float4> seen;

[numthreads(2, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    image[id.xy] = values[id.x];
    seen[id.x] = image[id.xy];
}
