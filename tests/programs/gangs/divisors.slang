// Division by a divisor that all threads share, which is done by multiplying. Each result folds the
// quotients and remainders, unsigned and signed, by every divisor.
// run: --threads 17 --zeros folded=17 --set last=10
// set dividends = [0, 1, 2, 6, 7, 640, 641, 65535, 65536, 2147483647, 2147483648, 2147483649,
//   4294967294, 4294967295, 4294967289, 3000000019, 123456789]
// set divisors = [0, 1, 2, 3, 7, 641, 65536, 2147483647, 2147483648, 2147483649, 4294967289,
//   4294967295]
// expect folded = [2640906176, 3648514420, 4229248546, 4267306326, 2831937300, 3729178598,
//   3611949910, 1988544800, 772567116, 2625833490, 1038494728, 3694255251, 2464221375, 1442266316,
//   598235159, 3782024423, 3638135422]
// run: --threads 17 --zeros folded=17 --set last=0
// set dividends = [0, 1, 2, 6, 7, 640, 641, 65535, 65536, 2147483647, 2147483648, 2147483649,
//   4294967294, 4294967295, 4294967289, 3000000019, 123456789]
// set divisors = [5]
// expect folded = [4294936512, 888396418, 1776823620, 2659835904, 3548263106, 3405924032,
//   4294351234, 3959077338, 552537244, 3290940306, 3349187904, 4237615106, 1456764496, 3945450924,
//   3980292306, 1301401134, 1443605774]
// run: --threads 17 --zeros folded=17 --set last=4294967295
// set dividends = [0, 1, 2, 6, 7, 640, 641, 65535, 65536, 2147483647, 2147483648, 2147483649,
//   4294967294, 4294967295, 4294967289, 3000000019, 123456789]
// set divisors = [5]
// expect folded = [0, 888428132, 1776856264, 2659872268, 3548300400, 3406550016, 10852, 4020055672,
//   613516508, 3290970160, 3349218688, 4237646820, 1456793420, 3945511530, 3980316580, 3867674484,
//   294333336]
StructuredBuffer<uint> dividends;
StructuredBuffer<uint> divisors;
RWStructuredBuffer<uint> folded;
uniform uint last;

uint fold(uint hash, uint n, uint d)
{
    hash = (hash * 31 + n / d) * 31 + n % d;
    return (hash * 31 + uint(int(n) / int(d))) * 31 + uint(int(n) % int(d));
}

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    uint count, stride, hash = 0;
    divisors.GetDimensions(count, stride);
    for (uint i = 0; i < count; i++)
        hash = fold(hash, dividends[id.x], divisors[i]);
    folded[id.x] = fold(hash, dividends[id.x], last);
}
