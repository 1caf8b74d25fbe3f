// A stable radix sort of 32-bit keys, four bits at a time. Waves rank the keys by voting on their bits.
//
// For each `shift` of 0, 4, ... 28, launch `count`, then `accumulate` as one group, then `scatter`,
// and take `sorted` as the next `keys`. `offsets` has 16 elements for each 256 keys.
//
//   run="raddle run examples/radix_sort.slang --set shift=0"
//   $run --entry count --threads 1000 --in keys=keys.npy --zeros offsets=64 --out offsets=offsets.npy
//   $run --entry accumulate --groups 1 --in offsets=offsets.npy --out offsets=offsets.npy
//   $run --entry scatter --threads 1000 --in keys=keys.npy --in offsets=offsets.npy \
//       --zeros sorted=1000 --out sorted=keys.npy

static const uint GROUP = 256;
static const uint BITS = 4, DIGITS = 1 << BITS;
static const uint MOST_WAVES = GROUP / 4;

StructuredBuffer<uint> keys;
RWStructuredBuffer<uint> sorted;
RWStructuredBuffer<uint> offsets; // By digit, and then by group.
uniform uint shift;

groupshared uint counts[MOST_WAVES][DIGITS];
groupshared uint waveSums[MOST_WAVES];

uint offsetIndex(uint digit, uint group) { return digit * (offsets.getCount() / DIGITS) + group; }

// The active lanes that have the same digit as this one.
uint4 peersOf(uint digit)
{
    uint4 peers = WaveActiveBallot(true);
    for (uint bit = 1; bit < DIGITS; bit *= 2)
    {
        bool isSet = (digit & bit) != 0;
        uint4 votes = WaveActiveBallot(isSet);
        peers &= isSet ? votes : ~votes;
    }
    return peers;
}

// Counts each wave's digits, and gives a key's rank among its wave's keys with the same digit.
uint countDigits(uint i, uint local, out uint digit)
{
    for (uint k = local; k < WaveGetNumWaves() * DIGITS; k += GROUP)
        counts[k / DIGITS][k % DIGITS] = 0;
    GroupMemoryBarrierWithGroupSync();
    uint rank = 0;
    digit = 0;
    if (i < keys.getCount())
    {
        digit = (keys[i] >> shift) % DIGITS;
        uint4 peers = peersOf(digit);
        rank = WaveMultiPrefixCountBits(true, peers);
        if (rank == 0)
            counts[WaveGetWaveIndex()][digit] = dot(countbits(peers), uint4(1));
    }
    GroupMemoryBarrierWithGroupSync();
    return rank;
}

uint countInFirstWaves(uint digit, uint waves)
{
    uint sum = 0;
    for (uint wave = 0; wave < waves; wave++)
        sum += counts[wave][digit];
    return sum;
}

[shader("compute")]
[numthreads(GROUP, 1, 1)]
void count(uint i : SV_DispatchThreadID, uint local : SV_GroupIndex, uint group : SV_GroupID)
{
    uint digit;
    countDigits(i, local, digit);
    if (local < DIGITS)
        offsets[offsetIndex(local, group)] = countInFirstWaves(local, WaveGetNumWaves());
}

// Turns each count into the sum of those before it.
[shader("compute")]
[numthreads(GROUP, 1, 1)]
void accumulate(uint local : SV_GroupIndex)
{
    uint carried = 0;
    for (uint first = 0; first < offsets.getCount(); first += GROUP)
    {
        uint i = first + local;
        uint value = i < offsets.getCount() ? offsets[i] : 0;
        uint before = carried + WavePrefixSum(value);
        uint sum = WaveActiveSum(value);
        if (WaveIsFirstLane())
            waveSums[WaveGetWaveIndex()] = sum;
        GroupMemoryBarrierWithGroupSync();
        for (uint wave = 0; wave < WaveGetNumWaves(); wave++)
        {
            before += wave < WaveGetWaveIndex() ? waveSums[wave] : 0;
            carried += waveSums[wave];
        }
        if (i < offsets.getCount())
            offsets[i] = before;
        GroupMemoryBarrierWithGroupSync();
    }
}

[shader("compute")]
[numthreads(GROUP, 1, 1)]
void scatter(uint i : SV_DispatchThreadID, uint local : SV_GroupIndex, uint group : SV_GroupID)
{
    uint digit;
    uint rank = countDigits(i, local, digit);
    if (i < keys.getCount())
        sorted[offsets[offsetIndex(digit, group)] + countInFirstWaves(digit, WaveGetWaveIndex()) + rank] = keys[i];
}
