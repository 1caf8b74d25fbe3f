//! Counting and moving bits, and reading the bits of one type as another.

[__op("popcount")] T __popcount<T>(T x);
[__op("clz")] T __leadingZeros<T>(T x);
[__op("ctz")] T __trailingZeros<T>(T x);
[__op("lshr")] T __shiftInZeros<T>(T x, T count);

[__elementwise] [__op("reverse_bits")] T reversebits<T : __BuiltinIntegerType>(T x);
[__elementwise] uint countbits<T : __BuiltinIntegerType>(T x) { return uint(__popcount(x)); }

// The index of the lowest set bit, or all ones if there is none.
[__elementwise] uint firstbitlow<T : __BuiltinIntegerType>(T x)
{
    return x == T(0) ? 0xFFFFFFFFu : uint(__trailingZeros(x));
}

// The index of the highest bit that differs from the sign, or all ones if there is none.
[__elementwise] uint firstbithigh<T : __BuiltinIntegerType>(T x)
{
    return uint(8 * sizeof(T) - 1) - uint(__leadingZeros(x < T(0) ? T(~x) : x));
}

[__elementwise]
T bitfieldExtract<T : __BuiltinIntegerType>(T value, uint offset, uint count)
{
    uint unused = uint(8 * sizeof(T)) - count;
    T raised = T(value << T(unused - offset));
    return count == 0 ? T(0) : T(raised >> T(unused));
}

[__elementwise]
T bitfieldInsert<T : __BuiltinIntegerType>(T base, T insert, uint offset, uint count)
{
    T ones = count == 0 ? T(0) : __shiftInZeros(T(-1), T(uint(8 * sizeof(T)) - count));
    T mask = T(ones << T(offset));
    return T((base & ~mask) | ((insert << T(offset)) & mask));
}

[__elementwise] [__op("bitcast")] float asfloat(int x);
[__elementwise] [__op("bitcast")] float asfloat(uint x);
[__elementwise] float asfloat(float x) { return x; }
[__elementwise] [__op("bitcast")] int asint(float x);
[__elementwise] int asint(uint x) { return int(x); }
[__elementwise] int asint(int x) { return x; }
[__elementwise] [__op("bitcast")] uint asuint(float x);
[__elementwise] uint asuint(int x) { return uint(x); }
[__elementwise] uint asuint(uint x) { return x; }

[__elementwise] [__op("bitcast")] half asfloat16(int16_t x);
[__elementwise] [__op("bitcast")] half asfloat16(uint16_t x);
[__elementwise] half asfloat16(half x) { return x; }
[__elementwise] [__op("bitcast")] int16_t asint16(half x);
[__elementwise] int16_t asint16(uint16_t x) { return int16_t(x); }
[__elementwise] int16_t asint16(int16_t x) { return x; }
[__elementwise] [__op("bitcast")] uint16_t asuint16(half x);
[__elementwise] uint16_t asuint16(int16_t x) { return uint16_t(x); }
[__elementwise] uint16_t asuint16(uint16_t x) { return x; }

[__elementwise] double asdouble(uint low, uint high)
{
    return bit_cast<double>((uint64_t(high) << 32) | uint64_t(low));
}

[__elementwise] void asuint(double x, out uint low, out uint high)
{
    low = uint(__bits(x));
    high = uint(__bits(x) >> 32);
}

[__elementwise] float f16tof32(uint bits) { return float(asfloat16(uint16_t(bits))); }
[__elementwise] float f16tof32(half x) { return float(x); }
[__elementwise] uint f32tof16(float x) { return uint(asuint16(half(x))); }
[__elementwise] half f32tof16_(float x) { return half(x); }

// Sums of 64-bit integers that are held as pairs of words, the low one first.
uint2 AddUint64(uint2 a, uint2 b)
{
    uint low = a.x + b.x;
    return uint2(low, a.y + b.y + uint(low < a.x));
}

uint4 AddUint64(uint4 a, uint4 b) { return uint4(AddUint64(a.xy, b.xy), AddUint64(a.zw, b.zw)); }
