// An `else if` chain takes the first arm that fits, however long it is.
// run: --threads 3 --zeros out=3
// set keys = [0, 53, 60]
// expect out = [0, 159, -1]
StructuredBuffer<int> keys;
RWStructuredBuffer<int> out;

#define ONE(n) if (key == (n)) { out[i] = 3 * (n); } else
#define FIVE(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3) ONE(n + 4)
#define TWENTY(n) FIVE(n) FIVE(n + 5) FIVE(n + 10) FIVE(n + 15)

[numthreads(1, 1, 1)]
void main(uint i : SV_DispatchThreadID)
{
    int key = keys[i];
    TWENTY(0) TWENTY(20) TWENTY(40) out[i] = -1;
}
