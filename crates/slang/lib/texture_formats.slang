//! How a storage format holds a texel's channels.
//!
//! A format is some words from the host. Each launch is compiled for the formats that it binds, so
//! the tests of them here cost nothing.

enum __Encoding : uint { Float, Uint, Sint, Unorm, Snorm, Srgb }

// Where each fact is in a format's words. The size is zero if the texels are `T`s as they stand.
enum __FormatWord : uint { Size, Encoding, HasMips, Starts, Widths = 7, SrgbTable = 11 }

uint __word(__View<uint> format, __FormatWord word, uint index = 0)
{
    return __element(format, uint(word) + index);
}

// A texture that is chosen at run time still has a known format, if all the choices have the same.
[__op("known")] __View<uint> __known(__View<uint> format);
[__inline] bool __isKnown(__View<uint> format) { return __length(__known(format)) != 0; }
[__inline] __View<uint> __settled(__View<uint> format) { return select(__isKnown(format), __known(format), format); }

// The integer that stands for 1 in every channel of a format, or else 1. Texels that are read with
// this for `one` need no division.
[__inline] float __storedOne(__View<uint> format)
{
    let width = __word(format, __FormatWord.Widths);
    let isUnorm = __Encoding(__word(format, __FormatWord.Encoding)) == __Encoding.Unorm;
    return select(isUnorm & width % 8 == 0, float((1 << width) - 1), 1.0);
}

// The bits of one channel, somewhere in the four words of a texel.
struct __Channel
{
    uint start;
    uint width;
    __Encoding encoding;

    [__inline] __init(__View<uint> format, int index)
    {
        start = __word(format, __FormatWord.Starts, index);
        width = __word(format, __FormatWord.Widths, index);
        encoding = __Encoding(__word(format, __FormatWord.Encoding));
        if (index == 3 && encoding == __Encoding.Srgb)
            encoding = __Encoding.Unorm;
    }

    uint mask() { return 0xFFFFFFFF >> (32 - width); }
    int signed(uint bits) { return int(bits << (32 - width)) >> (32 - width); }

    uint read(uint4 words)
    {
        return select(start < 64, select(start < 32, words.x, words.y), select(start < 96, words.z, words.w)) >> start & mask();
    }

    // `value / mask()` with no division. It rounds alike for every value of every format, fused or not.
    float fraction(float value)
    {
        let step = 1.0 / float(mask() + 1);
        return mad(value, step, value * (step / float(mask())));
    }

    [__inline] float decode(uint bits, __View<uint> format, float one)
    {
        if (encoding == __Encoding.Unorm)
            return one == 1.0 ? fraction(float(int(bits))) : float(int(bits));
        if (encoding == __Encoding.Snorm)
            return max(float(signed(bits)) / float(mask() / 2), -1.0);
        if (encoding == __Encoding.Srgb)
            return asfloat(__word(format, __FormatWord.SrgbTable, bits));
        // The small floats are a half less its sign and the end of its fraction.
        return width == 32 ? asfloat(bits) : f16tof32(bits << (15 - min(width, 15)));
    }

    [__inline] uint encode(float value)
    {
        if (encoding == __Encoding.Float)
            return width == 32 ? asuint(value) : width == 16 ? f32tof16(value) : __smallFloat(value, width - 5);
        if (encoding == __Encoding.Snorm)
            return __toSnorm(value, float(mask() / 2));
        if (encoding == __Encoding.Srgb)
            value = __toSrgb(value);
        return uint(int(round(saturate(value) * float(mask()))));
    }

    [__inline] uint encode(int64_t value)
    {
        if (encoding == __Encoding.Sint)
            return uint(clamp(value, -int64_t(mask() / 2) - 1, int64_t(mask() / 2)));
        return uint(clamp(value, 0, int64_t(mask())));
    }
}

float __toSrgb(float value)
{
    if (value > 0.0031308)
        return 1.055 * pow(value, 1.0 / 2.4) - 0.055;
    return value * 12.92;
}

// The nearest finite float with no sign and five bits of exponent. Infinity and NaN are kept.
uint __smallFloat(float value, uint fractionBits)
{
    let infinity = 31u << fractionBits;
    if (isnan(value))
        return (32u << fractionBits) - 1;
    let size = abs(clamp(value, 0.0, 65536.0));
    let exponent = max(asuint(size) >> 23, 113);
    let steps = uint(round(size * asfloat((254 + fractionBits - exponent) << 23)));
    return isinf(value) && value > 0 ? infinity : min(((exponent - 113) << fractionBits) + steps, infinity - 1);
}

[__inline] vector<S, 4> __decode<S>(uint4 words, __View<uint> format, float one)
{
    vector<S, 4> texel = S(0);
    [ForceUnroll] for (int i = 0; i < 4; i++)
    {
        let channel = __Channel(format, i);
        let bits = channel.read(words);
        if (channel.width == 0)
            texel[i] = S(i == 3 ? one : 0.0);
        else if (S is __BuiltinFloatingPointType)
            texel[i] = S(channel.decode(bits, format, one));
        else
            texel[i] = channel.encoding == __Encoding.Sint ? S(channel.signed(bits)) : S(bits);
    }
    return texel;
}

[__inline] uint4 __encode<S>(vector<S, 4> texel, __View<uint> format)
{
    uint4 words = 0;
    [ForceUnroll] for (int i = 0; i < 4; i++)
    {
        let channel = __Channel(format, i);
        uint bits = 0;
        if (channel.width != 0)
        {
            if (S is __BuiltinFloatingPointType)
                bits = channel.encode(float(texel[i])) & channel.mask();
            else
                bits = channel.encode(int64_t(texel[i])) & channel.mask();
        }
        words |= select(uint4(0, 1, 2, 3) == channel.start / 32, bits << channel.start, 0u);
    }
    return words;
}
