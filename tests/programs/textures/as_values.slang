// Textures and samplers are fields, locals, arguments, and arrays that each thread indexes.
// run: --zeros seen=3 --format 'material.maps[1]=r8unorm' --set 'material.samplers[1]=wrap'
// set material = {"scale": 2, "maps": [[[1, 3]], [[0.2, 1]], [[5], [7]]]}
// expect seen = [2, 1.2, 12]
// run: --zeros seen=3 --zero-unbound
// expect seen = [0, 0, 0]
// run: --zeros seen=3 --set material.scale=1
// fails: no value is bound to the parameter `material.maps[0]`, of type `Texture2D<float>`
struct Material
{
    Texture2D<float> maps[3];
    float scale;
    SamplerState samplers[2];
}

ParameterBlock<Material> material;
RWTexture1D<float> seen;

T leftEdge<T : ITexelElement>(Texture2D<T> map, SamplerState how)
{
    return map.SampleLevel(how, float2(0, 0.5), 0);
}

void put(RWTexture1D<float> target, uint at, float value) { target[at] = value; }

[numthreads(3, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    let map = material.maps[id.x];
    put(seen, id.x, material.scale * leftEdge(map, material.samplers[id.x % 2]));
}
