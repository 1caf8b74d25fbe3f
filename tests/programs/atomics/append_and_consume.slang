// run: --threads 4 --zeros evens=2 --zeros sum=1
// set work = [6, 3, 6, 5]
// set work.counter = [4]
// expect evens = [6, 6]
// expect evens.counter = [2]
// expect work.counter = [0]
// expect sum = [20]
ConsumeStructuredBuffer<uint> work;
AppendStructuredBuffer<uint> evens;
RWStructuredBuffer<uint> sum;

[numthreads(4, 1, 1)]
void main()
{
    uint item = work.Consume();
    InterlockedAdd(sum[0], item);
    if (item % 2 == 0)
        evens.Append(item);
}
