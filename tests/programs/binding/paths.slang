// Names and paths. Only what the entry point reaches needs a value.
// run: --groups 1 --zeros out=6 --zeros unreached=2 --set 'scene.lights[1].power=7' --set 'scene.lights[1].colour=[1,2,3]'
// set gain = 2
// set twist = [[1, 2], [3, 4]]
// set scene.weights = [5, 6]
// set out[5] = 9
// expect out = [14, 3, 6, 2, 11, 9]
// expect unreached = [0, 0]
// expect twist = [1, 3, 2, 4]
// run: --zeros out=6 --set 'scene.lights[1].power=7' --set gain=1 --set twist=[1,2,3,4] --set scene.weights=[1]
// fails: the parameter `scene.lights[1].colour`
// run: --zero-unbound --set 'scene.lights[2].power=7'
// fails: `[2]` is not an index below 2
// run: --zero-unbound --set 'scene.lights[0]={"powr": 1}'
// fails: did you mean `power`?
// run: --zero-unbound --set level=256
// fails: 256 is not a value of type uint8
struct Light { float3 colour; float power; }
struct Scene { Light lights[2]; StructuredBuffer<float> weights; }

ParameterBlock<Scene> scene;
cbuffer Settings { float gain; float unused; column_major float2x2 twist; uint8_t level; }
uniform float bias = 11;
RWStructuredBuffer<float> out;
RWStructuredBuffer<float> unreached;

[numthreads(1, 1, 1)]
void main()
{
    out[0] = gain * scene.lights[1].power;
    out[1] = scene.lights[1].colour.z;
    out[2] = scene.weights[1];
    out[3] = twist[0][1];
    out[4] = bias;
}
