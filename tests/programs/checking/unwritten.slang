// run: --threads 4 --zeros out=4 --zeros copies=4 --zeros vectors=4
// devices: check
RWStructuredBuffer<int> out, copies;
RWStructuredBuffer<int2> vectors;
groupshared int tile[4], count;

void maybe(int i, out int result)
{
    if (i > 0)
        result = 1;
}

[numthreads(4, 1, 1)]
void main(int i : SV_DispatchThreadID)
{
    if (i < 3)
        tile[i] = i;
    GroupMemoryBarrierWithGroupSync();
    int copy = tile[i];
    int sum = copy + 1;  // finding: use of an unwritten value from groupshared `tile`
    copies[i] = tile[3]; // finding: found 4 times

    int scalar, array[4], given;
    if (i > 1)
        scalar = 2;
    sum += scalar; // finding: unwritten value from a local variable
    out[i] = sum;
    if (scalar > 1) // finding: first by thread (0, 0, 0)
        out[i] = 0;

    array[i] = 1;
    out[i] = 2 * array[3 - i]; // finding: found 4 times
    maybe(i, given);
    out[i] = tile[given]; // finding: found 1 time

    int2 partly;
    partly.x = 1;
    vectors[i] = partly;      // finding: unwritten
    InterlockedAdd(count, 1); // finding: groupshared `count`
}
