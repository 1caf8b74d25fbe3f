// Each thread works out by a plain loop what each operation must give, and counts itself if it does.
// run: --groups 1 --zeros agree=5 -D SIZE=32 -D T=int --set everyone=true
// devices: check cpu cuda
// expect agree = [140, 140, 140, 140, 140]
// run: --groups 1 --zeros agree=5 -D SIZE=32 -D T=float --set everyone=false
// devices: check cpu cuda
// expect agree = [105, 105, 105, 105, 105]
// run: --groups 1 --zeros agree=5 -D SIZE=4 -D T=int64_t --set everyone=false
// devices: check cpu
// expect agree = [105, 105, 105, 105, 105]
// run: --groups 1 --zeros agree=5 -D SIZE=8 -D T=double --set everyone=true
// devices: check cpu
// expect agree = [140, 140, 140, 140, 140]
// run: --groups 1 --zeros agree=5 -D SIZE=16 -D T=int16_t --set everyone=false
// devices: check cpu
// expect agree = [105, 105, 105, 105, 105]
// run: --groups 1 --zeros agree=5 -D SIZE=64 -D T=uint --set everyone=false
// devices: check
// expect agree = [105, 105, 105, 105, 105]
// run: --groups 1 --zeros agree=5 -D SIZE=128 -D T=int --set everyone=true
// devices: check
// expect agree = [140, 140, 140, 140, 140]
// run: --groups 1 --zeros agree=5 -D SIZE=128 -D T=int --set everyone=false
// devices: check
// expect agree = [105, 105, 105, 105, 105]
RWStructuredBuffer<uint> agree;
uniform bool everyone;

bool isActive(uint i) { return i < 140 && (everyone || (i % 5 != 1 && i / 8 != 1)); }
T valueOf(uint i) { return T(i * 7 % 11 + 1); }
T factorOf(uint i) { return T(i % 13 == 0 ? 2 : 1); }

struct Totals { T sum, product, least, most; uint count; };

// Over the active threads of a wave that are below `end` and alike modulo `classes`.
Totals totals(uint i, uint end, uint classes)
{
    Totals found = { T(0), T(1), T(99), T(0), 0 };
    for (uint k = i / SIZE * SIZE; k < end; k++)
    {
        if (!isActive(k) || k % classes != i % classes)
            continue;
        found.sum += valueOf(k);
        found.product *= factorOf(k);
        found.least = min(found.least, valueOf(k));
        found.most = max(found.most, valueOf(k));
        found.count++;
    }
    return found;
}

void count(uint test, Totals wanted, T sum, T product, T least, T most, uint lanes)
{
    bool ends = wanted.count == 0 ? least > T(99) && most <= T(0) : least == wanted.least && most == wanted.most;
    if (ends && sum == wanted.sum && product == wanted.product && lanes == wanted.count)
        InterlockedAdd(agree[test], 1);
}

[WaveSize(SIZE)]
[numthreads(140, 1, 1)]
void main(uint i : SV_GroupIndex)
{
    if (!isActive(i))
        return;
    T v = valueOf(i), f = factorOf(i);
    uint end = (i / SIZE + 1) * SIZE;
    uint4 part = WaveMatch(i % 3);
    count(0, totals(i, end, 1), WaveActiveSum(v), WaveActiveProduct(f), WaveActiveMin(v), WaveActiveMax(v),
        WaveActiveCountBits(true));
    count(1, totals(i, i, 1), WavePrefixSum(v), WavePrefixProduct(f), WavePrefixMin(v), WavePrefixMax(v),
        WavePrefixCountBits(true));
    count(2, totals(i, end, 3), WaveMultiSum(v, part), WaveMultiProduct(f, part), WaveMultiMin(v, part),
        WaveMultiMax(v, part), dot(countbits(part), uint4(1)));
    count(3, totals(i, i, 3), WaveMultiPrefixSum(v, part), WaveMultiPrefixProduct(f, part),
        WaveMultiPrefixExclusiveMin(v, part), WaveMultiPrefixExclusiveMax(v, part), WaveMultiPrefixCountBits(true, part));
    count(4, totals(i, i + 1, 3), WaveMultiPrefixInclusiveSum(v, part), WaveMultiPrefixInclusiveProduct(f, part),
        WaveMultiPrefixInclusiveMin(v, part), WaveMultiPrefixInclusiveMax(v, part), WaveMultiPrefixCountBits(true, part) + 1);
}
