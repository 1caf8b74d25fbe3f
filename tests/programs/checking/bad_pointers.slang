// run: --threads 2 --zeros out=2
// set data = [5, 6]
// expect out = [6, 0]
uniform int* data;
RWStructuredBuffer<int> out;

[numthreads(2, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
    int* none = nullptr;
    out[i] = data[i + 1]; // finding: first by thread (1, 0, 0)
    out[i] += *none;      // finding: length 0
}
