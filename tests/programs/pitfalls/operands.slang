// Runs `test` on each of OPERANDS: as constants in one thread, or LOADED, each in a thread of its own.
RWStructuredBuffer<int> out;
StructuredBuffer<int> given;
static const int constants[] = { OPERANDS };
static const int COUNT = sizeof(constants) / sizeof(int);

[numthreads(16, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
#if LOADED
    if (i < COUNT)
        test(i, given[i]);
#else
    if (i > 0)
        return;
    [ForceUnroll] for (int k = 0; k < COUNT; k++)
        test(k, constants[k]);
#endif
}
