//! The lanes of a wave: which are active, their votes, and moving values between them.
//!
//! A set of lanes is a `uint4`, or for the first 32 a `WaveMask`. A lane that is not active gives zero.

typealias WaveMask = uint;

[__op("thread.lane")] uint WaveGetLaneIndex();
[__op("wave_size")] uint WaveGetLaneCount();
[__op("thread.local_index")] uint __indexInGroup();
[__op("ballot.0")] uint __ballot0(bool vote);
[__op("ballot.1")] uint __ballot1(bool vote);
[__op("ballot.2")] uint __ballot2(bool vote);
[__op("ballot.3")] uint __ballot3(bool vote);
[__op("shuffle")] T __shuffle<T>(T value, uint lane);

uint WaveGetWaveIndex() { return __indexInGroup() / WaveGetLaneCount(); }

uint WaveGetNumWaves()
{
    uint3 size = uint3(WorkgroupSize());
    return (size.x * size.y * size.z + WaveGetLaneCount() - 1) / WaveGetLaneCount();
}

// Sets of lanes. The words that lie past the wave's end fold away.

uint4 __withinWave(uint4 lanes) { return select(uint4(0, 32, 64, 96) < WaveGetLaneCount(), lanes, uint4(0)); }

uint4 __lanesBelow(uint end)
{
    int4 counts = int(end) - int4(0, 32, 64, 96);
    return __withinWave(select(counts >= 32, uint4(0xFFFFFFFFu), (uint4(1) << uint4(max(counts, int4(0)))) - 1u));
}

// The lowest lane of a set, or 128 if it is empty.
uint __firstOf(uint4 lanes)
{
    uint4 words = __withinWave(lanes);
    uint high = words.z != 0 ? 64 + __trailingZeros(words.z) : 96 + __trailingZeros(words.w);
    uint rest = words.y != 0 ? 32 + __trailingZeros(words.y) : high;
    return words.x != 0 ? __trailingZeros(words.x) : rest;
}

uint _WaveCountBits(uint4 lanes)
{
    uint4 counts = countbits(lanes);
    return counts.x + counts.y + counts.z + counts.w;
}

uint4 WaveGetLaneLtMask() { return __lanesBelow(WaveGetLaneIndex()); }
uint4 WaveGetLaneLeMask() { return __lanesBelow(WaveGetLaneIndex() + 1); }
uint4 WaveGetLaneEqMask() { return WaveGetLaneLeMask() & ~WaveGetLaneLtMask(); }
uint4 WaveGetLaneGeMask() { return __lanesBelow(WaveGetLaneCount()) & ~WaveGetLaneLtMask(); }
uint4 WaveGetLaneGtMask() { return __lanesBelow(WaveGetLaneCount()) & ~WaveGetLaneLeMask(); }

// Votes.

uint4 WaveActiveBallot(bool vote)
{
    uint4 lanes = uint4(__ballot0(vote), 0, 0, 0);
    if (WaveGetLaneCount() > 32)
        lanes.y = __ballot1(vote);
    if (WaveGetLaneCount() > 64)
        lanes.zw = uint2(__ballot2(vote), __ballot3(vote));
    return lanes;
}

uint4 WaveGetActiveMulti() { return WaveActiveBallot(true); }
uint4 WaveGetConvergedMulti() { return WaveActiveBallot(true); }
WaveMask WaveGetActiveMask() { return __ballot0(true); }
WaveMask WaveGetConvergedMask() { return __ballot0(true); }

bool WaveIsFirstLane() { return WaveGetLaneIndex() == __firstOf(WaveGetActiveMulti()); }
bool WaveActiveAnyTrue(bool vote) { return any(WaveActiveBallot(vote) != 0u); }
bool WaveActiveAllTrue(bool vote) { return !WaveActiveAnyTrue(!vote); }
uint WaveActiveCountBits(bool vote) { return _WaveCountBits(WaveActiveBallot(vote)); }
uint WavePrefixCountBits(bool vote) { return _WaveCountBits(WaveActiveBallot(vote) & WaveGetLaneLtMask()); }

uint WaveMultiPrefixCountBits(bool vote, uint4 mask)
{
    return _WaveCountBits(WaveActiveBallot(vote) & WaveGetLaneLtMask() & mask);
}

WaveMask WaveMaskBallot(WaveMask mask, bool vote) { return __ballot0(vote) & mask; }
bool WaveMaskIsFirstLane(WaveMask mask) { return WaveGetLaneIndex() == __trailingZeros(WaveMaskBallot(mask, true)); }
bool WaveMaskAnyTrue(WaveMask mask, bool vote) { return WaveMaskBallot(mask, vote) != 0; }
bool WaveMaskAllTrue(WaveMask mask, bool vote) { return WaveMaskBallot(mask, !vote) == 0; }
uint WaveMaskCountBits(WaveMask mask, bool vote) { return countbits(WaveMaskBallot(mask, vote)); }
uint WaveMaskPrefixCountBits(WaveMask mask, bool vote) { return WaveMultiPrefixCountBits(vote, uint4(mask, 0, 0, 0)); }

// HLSL answers for each component, and Slang for the whole value.
[__hlsl] [__elementwise] bool WaveActiveAllEqual<T : __BuiltinType>(T value)
{
    return WaveActiveAllTrue(value == WaveReadLaneFirst(value));
}

[__slang] bool WaveActiveAllEqual<T>(T value) { return WaveActiveAllTrue(all(value == WaveReadLaneFirst(value))); }

bool WaveMaskAllEqual<T>(WaveMask mask, T value)
{
    return WaveMaskAllTrue(mask, all(value == WaveMaskReadLaneFirst(mask, value)));
}

[__elementwise] bool __sameBits<T : __BuiltinType>(T a, T b)
{
    if (T is __BuiltinFloatingPointType)
        return __bits(a) == __bits(b);
    else
        return a == b;
}

// The lanes whose value has the same bits as this lane's. Each turn of the loop settles one value.
uint4 WaveMatch<T>(T value)
{
    for (;;)
    {
        if (all(__sameBits(value, WaveReadLaneFirst(value))))
            return WaveGetActiveMulti();
    }
}

WaveMask WaveMaskMatch<T>(WaveMask mask, T value) { return WaveMatch(value).x & mask; }

// Shuffles, of any type.

T WaveReadLaneFirst<T>(T value) { return __shuffle(value, __firstOf(WaveGetActiveMulti())); }
T WaveReadLaneAt<T>(T value, uint lane) { return __shuffle(value, lane); }
T WaveBroadcastLaneAt<T>(T value, uint lane) { return __shuffle(value, lane); }
T WaveShuffle<T>(T value, uint lane) { return __shuffle(value, lane); }

T WaveMaskReadLaneFirst<T>(WaveMask mask, T value) { return __shuffle(value, __trailingZeros(WaveMaskBallot(mask, true))); }
T WaveMaskReadLaneAt<T>(WaveMask mask, T value, uint lane) { return __shuffle(value, lane); }
T WaveMaskBroadcastLaneAt<T>(WaveMask mask, T value, uint lane) { return __shuffle(value, lane); }
T WaveMaskShuffle<T>(WaveMask mask, T value, uint lane) { return __shuffle(value, lane); }

// With a `width`, which is a power of two, each run of that many lanes is a wave of its own.

T WaveShuffle<T>(T value, uint lane, uint width)
{
    return __shuffle(value, (WaveGetLaneIndex() & ~(width - 1)) | (lane & (width - 1)));
}

// A lane whose source would lie outside its run keeps its own value.
T __shuffleWithin<T>(T value, uint source, uint width)
{
    uint lane = WaveGetLaneIndex();
    return __shuffle(value, (source ^ lane) < width ? source : lane);
}

T WaveShuffleUp<T>(T value, uint delta, uint width = WaveGetLaneCount())
{
    return __shuffleWithin(value, WaveGetLaneIndex() - delta, width);
}

T WaveShuffleDown<T>(T value, uint delta, uint width = WaveGetLaneCount())
{
    return __shuffleWithin(value, WaveGetLaneIndex() + delta, width);
}

T WaveShuffleXor<T>(T value, uint bits, uint width = WaveGetLaneCount())
{
    return __shuffleWithin(value, WaveGetLaneIndex() ^ bits, width);
}

T WaveClusteredRotate<T>(T value, uint delta, uint width) { return WaveShuffle(value, WaveGetLaneIndex() + delta, width); }
T WaveRotate<T>(T value, uint delta) { return WaveClusteredRotate(value, delta, WaveGetLaneCount()); }

// A quad is four lanes in a row, taken as two rows of two.

T QuadReadLaneAt<T>(T value, uint lane) { return WaveShuffle(value, lane, 4); }
T QuadReadAcrossX<T>(T value) { return __shuffle(value, WaveGetLaneIndex() ^ 1); }
T QuadReadAcrossY<T>(T value) { return __shuffle(value, WaveGetLaneIndex() ^ 2); }
T QuadReadAcrossDiagonal<T>(T value) { return __shuffle(value, WaveGetLaneIndex() ^ 3); }

bool QuadAny(bool vote)
{
    uint first = WaveGetLaneIndex() & ~3u;
    return any((WaveActiveBallot(vote) & __lanesBelow(first + 4) & ~__lanesBelow(first)) != 0u);
}

bool QuadAll(bool vote) { return !QuadAny(!vote); }
