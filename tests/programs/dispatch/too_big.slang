// run: --threads 1 --zeros out=1
// fails: `Wide` takes 12 bytes, but a value of `IValue` holds at most 8

[anyValueSize(8)]
interface IValue { float get(); }
struct Narrow : IValue { float x; float get() { return x; } }
struct Wide : IValue { float3 x; float get() { return x.z; } }

RWStructuredBuffer<float> out;

[shader("compute")]
[numthreads(1, 1, 1)]
void computeMain()
{
    IValue value = Narrow(1);
    if (out[0] > 0)
        value = Wide(float3(2));
    out[0] = value.get();
}
