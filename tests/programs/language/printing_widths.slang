// A `*` takes an argument of its own, which a later string must not be mistaken for.
// devices: check
// run: --groups 1
// prints: |  7|after|
[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID) { printf("|%*d|%s|\n", id + 3, 7, "after"); }
