// run: --groups 1
// prints: 100% of 2 in "text": (1, 2) -3 0.50
// prints: |   ab|cd   |5%| 1.0, 2.0 last|
// run: --groups 1 -D FAIL
// fails: too small
[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
#ifndef FAIL
    printf("100%% of %u in \"%s\": (%d, %d) %lld %.2f\n", id + 2, "text", int2(1, 2), int64_t(-3), 0.5);
    printf("|%5s|%-5s|%.2s| %.1v2f %s|\n", "ab", "cd", "5%x", float2(id + 1, 2), "last");
#else
    assert(id > 0, "too small");
#endif
}
