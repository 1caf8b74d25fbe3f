//! Reductions and scans across a wave, or across any part of one.
//!
//! All take one tree, so that floats get the same bits on every device. For steps of 1, 2, 4 and so
//! on, the members in each aligned block of that many lanes hold the block's total, and merge it
//! with that of the block beside it.

struct __Sum
{
    static T identity<T>() { return T(0); }
    static T combine<T>(T a, T b) { return T(a + b); }
}

struct __Product
{
    static T identity<T>() { return T(1); }
    static T combine<T>(T a, T b) { return T(a * b); }
}

struct __Min
{
    static T identity<T>()
    {
        if (T is __BuiltinFloatingPointType)
            return T(1.#INF);
        else
            return T.maxValue;
    }

    static T combine<T>(T a, T b) { return min(a, b); }
}

struct __Max
{
    static T identity<T>()
    {
        if (T is __BuiltinFloatingPointType)
            return -__Min.identity<T>();
        else
            return T.minValue;
    }

    static T combine<T>(T a, T b) { return max(a, b); }
}

struct __BitAnd
{
    static T identity<T>() { return T(-1); }
    static T combine<T>(T a, T b) { return T(a & b); }
}

struct __BitOr
{
    static T identity<T>() { return T(0); }
    static T combine<T>(T a, T b) { return T(a | b); }
}

struct __BitXor
{
    static T identity<T>() { return T(0); }
    static T combine<T>(T a, T b) { return T(a ^ b); }
}

// What a lane knows of its block: the total of the members, and of those below itself.
struct __Partial<T>
{
    T total;
    T prefix;
}

__Partial<T> __alone<Op, T>(T value)
{
    __Partial<T> own = { value, Op.identity<T>() };
    return own;
}

__Partial<T> __merged<Op, T>(__Partial<T> own, T beside, uint step)
{
    bool isAbove = (WaveGetLaneIndex() & step) != 0;
    own.total = select(isAbove, Op.combine<T>(beside, own.total), Op.combine<T>(own.total, beside));
    own.prefix = select(isAbove, Op.combine<T>(beside, own.prefix), own.prefix);
    return own;
}

// Lanes that are members of one another's sets must have the same set.
__Partial<T> __sweepPart<Op, T>(T value, uint4 lanes)
{
    uint4 members = lanes & WaveGetActiveMulti();
    __Partial<T> own = __alone<Op, T>(value);
    [loop] for (uint step = 1; step < WaveGetLaneCount(); step *= 2)
    {
        uint block = (WaveGetLaneIndex() ^ step) & ~(step - 1);
        uint source = __firstOf(members & ~__lanesBelow(block));
        __Partial<T> merged = __merged<Op, T>(own, __shuffle(own.total, source), step);
        own = source < block + step ? merged : own;
    }
    return own;
}

__Partial<T> __sweep<Op, T>(T value)
{
    uint4 members = WaveGetActiveMulti();
    if (any(members != __lanesBelow(WaveGetLaneCount())))
        return __sweepPart<Op, T>(value, members);
    __Partial<T> own = __alone<Op, T>(value);
    [unroll] for (uint step = 1; step < WaveGetLaneCount(); step *= 2)
        own = __merged<Op, T>(own, __shuffle(own.total, WaveGetLaneIndex() ^ step), step);
    return own;
}

// Every lane has the total, but only reading one of them tells the compiler so.
#define WAVE_OPERATOR(Name, Kind) \
    [__elementwise] T WaveActive##Name<T : Kind>(T value) \
    { return WaveReadLaneFirst(__sweep<__##Name, T>(value).total); } \
    [__elementwise] T WavePrefix##Name<T : Kind>(T value) { return __sweep<__##Name, T>(value).prefix; } \
    [__elementwise] T WaveMask##Name<T : Kind>(WaveMask mask, T value) \
    { return WaveMulti##Name(value, uint4(mask, 0, 0, 0)); } \
    [__elementwise] T WaveMaskPrefix##Name<T : Kind>(WaveMask mask, T value) \
    { return WaveMultiPrefix##Name(value, uint4(mask, 0, 0, 0)); } \
    [__elementwise] T WaveMulti##Name<T : Kind>(T value, uint4 mask) \
    { return __sweepPart<__##Name, T>(value, mask).total; } \
    [__elementwise] T WaveMultiPrefix##Name<T : Kind>(T value, uint4 mask) \
    { return __sweepPart<__##Name, T>(value, mask).prefix; } \
    [__elementwise] T WaveMultiPrefixExclusive##Name<T : Kind>(T value, uint4 mask) \
    { return WaveMultiPrefix##Name(value, mask); } \
    [__elementwise] T WaveMultiPrefixInclusive##Name<T : Kind>(T value, uint4 mask) \
    { return __##Name.combine<T>(WaveMultiPrefix##Name(value, mask), value); }

WAVE_OPERATOR(Sum, __BuiltinArithmeticType)
WAVE_OPERATOR(Product, __BuiltinArithmeticType)
WAVE_OPERATOR(Min, __BuiltinArithmeticType)
WAVE_OPERATOR(Max, __BuiltinArithmeticType)
WAVE_OPERATOR(BitAnd, __BuiltinLogicalType)
WAVE_OPERATOR(BitOr, __BuiltinLogicalType)
WAVE_OPERATOR(BitXor, __BuiltinLogicalType)
