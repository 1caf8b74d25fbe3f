// run: --groups 1
// fails: did you mean `normalize`?
[numthreads(1, 1, 1)]
void main()
{
    normalise(float3(1, 2, 3));
}
