// An access that a test keeps from happening is no fault.
// run: --threads 8 --zeros out=3
// set values = [1, 2, 3]
// expect out = [3, 7, 8]
StructuredBuffer<int> values;
RWStructuredBuffer<int> out;

[numthreads(8, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    int sum = i + 1 < 3 ? values[i + 1] : 0;
    if (i < 3 && values[i] > 0)
        sum += values[i];
    for (uint k = 0; k < i && k < 2; k++)
        sum += values[k] + 1;
    if (i >= 3)
        return;
    out[i] = sum;
}
