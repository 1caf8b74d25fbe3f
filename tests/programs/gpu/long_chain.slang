// An `else if` chain is no deeper for being long.
// run: --threads 3 --zeros out=3
// set keys = [0, 173, 200]
// expect out = [0, 519, -1]
StructuredBuffer<int> keys;
RWStructuredBuffer<int> out;

#define ONE(n) if (key == (n)) { out[i] = 3 * (n); } else
#define FIVE(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3) ONE(n + 4)
#define TWENTY(n) FIVE(n) FIVE(n + 5) FIVE(n + 10) FIVE(n + 15)
#define HUNDRED(n) TWENTY(n) TWENTY(n + 20) TWENTY(n + 40) TWENTY(n + 60) TWENTY(n + 80)

[numthreads(1, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    int key = keys[i];
    HUNDRED(0) HUNDRED(100) out[i] = -1;
}
