// run: --groups 1
// prints: 100% of 2 in "text": (1, 2) -3 0.50
// run: --groups 1 -D FAIL
// fails: too small
[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
#ifndef FAIL
    printf("100%% of %u in \"%s\": (%d, %d) %lld %.2f\n", id + 2, "text", int2(1, 2), int64_t(-3), 0.5);
#else
    assert(id > 0, "too small");
#endif
}
