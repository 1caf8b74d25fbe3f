// Blocks, entry-point uniforms and resources inside structs. What is never read needs no value.
// run: --groups 1 --zeros results=5
// set scene.gain = 2
// set scene.layers[1] = [10, 20]
// set offset = 5
// set index = 1
// expect results = [40, 5, 7, 20, 2]
struct Scene
{
    int gain;
    StructuredBuffer<int> layers[2];
    StructuredBuffer<int> neverRead;
    int top(int at) { return gain * layers[1][at]; }
}

ParameterBlock<Scene> scene;
cbuffer Settings { int offset; }
uniform int fallback = 7;

int last(StructuredBuffer<int> values) { return values[values.getCount() - 1]; }

[numthreads(1, 1, 1)]
void main(uniform int index, uniform int ignored, RWStructuredBuffer<int> results)
{
    results[0] = scene.top(index);
    results[1] = offset;
    results[2] = fallback;
    results[3] = last(scene.layers[1]);
    uint count, stride;
    scene.layers[1].GetDimensions(count, stride);
    results[4] = count;
}
