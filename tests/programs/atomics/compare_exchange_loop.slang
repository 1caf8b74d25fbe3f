// A product, which has no atomic of its own.
// run: --groups 2
// set product = [1]
// expect product = [1048576]
RWStructuredBuffer<float> product;

[numthreads(10, 1, 1)]
void main()
{
    for (float seen = 1;;)
    {
        float found;
        InterlockedCompareExchangeFloatBitwise(product[0], seen, 2 * seen, found);
        if (found == seen)
            break;
        seen = found;
    }
}
