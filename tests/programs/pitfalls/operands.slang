// Runs `test` on each of OPERANDS, which come FROM one of three places: constants that the folder sees,
// loads in one thread, which stay scalars, or loads in a thread each, which fill the lanes of a vector.
#define CONSTANTS 1
#define ONE_THREAD 2
#define LANES 3

RWStructuredBuffer<int> out;
StructuredBuffer<int> given;
static const int constants[] = { OPERANDS };
static const int COUNT = sizeof(constants) / sizeof(int);

[numthreads(16, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
#if FROM == LANES
    if (i < COUNT)
        test(i, given[i]);
#elif FROM == ONE_THREAD
    for (int k = 0; i == 0 && k < COUNT; k++)
        test(k, given[k]);
#else
    if (i > 0)
        return;
    [ForceUnroll] for (int k = 0; k < COUNT; k++)
        test(k, constants[k]);
#endif
}
