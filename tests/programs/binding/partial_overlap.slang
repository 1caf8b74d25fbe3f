// A buffer that starts within another sees its writes, at other indices, and ends where it does.
// devices: cpu check
// set whole = [1, 2, 3, 4, 5, 6]
// run: --groups 1 --alias tail=whole+2
// expect whole = [1, 2, 11, 12, 21, 22]
// prints: 4
// run: --groups 1 --alias tail=whole+6
// expect whole = [1, 2, 3, 4, 5, 6]
// prints: 0
// run: --groups 1 --alias tail=whole+7
// fails: `whole` has fewer than 7 elements
// run: --groups 1 --alias tail=whole+1 --print tail
// fails: a part of another's buffer
RWStructuredBuffer<int> whole, tail;

[numthreads(1, 1, 1)]
void main()
{
    uint count, stride;
    tail.GetDimensions(count, stride);
    for (uint i = 0; i < count; i++)
        tail[i] = whole[i] + 10;
    printf("%u\n", count);
}
