//! Texels in memory: where each lies, and reading and writing it.
//!
//! Outside a texture, texels read zero and ignore writes.

interface ITexelElement
{
    associatedtype Element : __BuiltinArithmeticType;
    static const int elementCount;
}

extension<S : __BuiltinArithmeticType> S : ITexelElement
{
    typealias Element = S;
    static const int elementCount = 1;
}

extension<S : __BuiltinArithmeticType, let N : int> vector<S, N> : ITexelElement
{
    typealias Element = S;
    static const int elementCount = N;
}

// All four channels. One that is missing is 0, or 1 if it is alpha.
vector<T.Element, 4> __channels<T : ITexelElement>(T texel)
{
    var all = reinterpret<vector<T.Element, 4>>(texel);
    if (T.elementCount < 4)
        all.w = T.Element(1);
    return all;
}

[__inline] vector<T.Element, 4> __readTexel<T : ITexelElement>(__View<uint8_t> bytes, __View<uint> format, uint index, float one)
{
    let size = __word(format, __FormatWord.Size);
    if (size == 0)
        return __channels(__element(__cast<T>(bytes), index));
    uint4 words = 0;
    switch (size)
    {
    case 1: words.x = __element(bytes, index); break;
    case 2: words.x = __element(__cast<uint16_t>(bytes), index); break;
    case 4: words.x = __element(__cast<uint>(bytes), index); break;
    case 8: words.xy = __element(__cast<uint2>(bytes), index); break;
    case 12: words.xyz = __element(__cast<uint3>(bytes), index); break;
    default: words = __element(__cast<uint4>(bytes), index); break;
    }
    return __decode<T.Element>(words, format, one);
}

[__inline] void __writeTexel<T : ITexelElement>(__View<uint8_t> bytes, __View<uint> format, uint index, T value)
{
    let size = __word(format, __FormatWord.Size);
    if (size == 0)
    {
        __element(__cast<T>(bytes), index) = value;
        return;
    }
    let words = __encode(__channels(value), format);
    switch (size)
    {
    case 1: __element(bytes, index) = uint8_t(words.x); break;
    case 2: __element(__cast<uint16_t>(bytes), index) = uint16_t(words.x); break;
    case 4: __element(__cast<uint>(bytes), index) = words.x; break;
    case 8: __element(__cast<uint2>(bytes), index) = words.xy; break;
    case 12: __element(__cast<uint3>(bytes), index) = words.xyz; break;
    default: __element(__cast<uint4>(bytes), index) = words; break;
    }
}

// Where the format is not known until the kernel runs, all accesses share one copy of that code.
[noinline] vector<T.Element, 4> __readAnyTexel<T : ITexelElement>(__View<uint8_t> bytes, __View<uint> format, uint index, float one)
{
    return __readTexel<T>(bytes, format, index, one);
}

[noinline] void __writeAnyTexel<T : ITexelElement>(__View<uint8_t> bytes, __View<uint> format, uint index, T value)
{
    __writeTexel(bytes, format, index, value);
}

// A typed buffer keeps whole `T`s, each of which its format could hold.
[__inline] T __asStored<T>(T value, __View<uint> format)
{
    if (T is ITexelElement)
    {
        format = __settled(format);
        if (__word(format, __FormatWord.Size) != 0)
            return reinterpret<T>(__decode<T.Element>(__encode(__channels(value), format), format, 1.0));
    }
    return value;
}

// One mip level. The third axis is a volume's depth, or else counts layers and faces.
struct __Level
{
    uint3 size;
    uint first;

    bool holds(uint3 place) { return all(place < size); }
    uint index(uint3 place) { return first + (place.z * size.y + place.y) * size.x + place.x; }
}

[__op("element_if_any")] Ref<T> __elementIfAny<T>(__View<T> view, uint index);

struct __Texels<T : ITexelElement>
{
    [__buffer("texels")] __View<uint8_t> __bytes;
    [__buffer("levels")] __View<__Level> __levels;
    [__buffer("format")] __View<uint> __format;

    typealias Texel = vector<T.Element, 4>;

    uint __levelCount() { return __word(__format, __FormatWord.HasMips) != 0 ? uint(__length(__levels)) : 1; }

    // One that does not exist is empty.
    __Level __level(uint index) { return __elementIfAny(__levels, index); }

    [ForceInline] Texel __read(uint index, float one = 1.0)
    {
        let texel = __isKnown(__format) ? __readTexel<T>(__bytes, __known(__format), index, one) : __readAnyTexel<T>(__bytes, __format, index, one);
        // There is no texture past the end of an array of them, so not even an alpha of 1.
        return select(__length(__format) != 0, texel, Texel(T.Element(0)));
    }

    [ForceInline] void __write(uint index, T value)
    {
        if (__isKnown(__format))
            __writeTexel(__bytes, __known(__format), index, value);
        else
            __writeAnyTexel(__bytes, __format, index, value);
    }

    [ForceInline] T __load(uint3 place, uint mip)
    {
        let level = __level(mip);
        Texel texel = T.Element(0);
        if (level.holds(place))
            texel = __read(level.index(place));
        return reinterpret<T>(texel);
    }

    [ForceInline] void __store(uint3 place, T value)
    {
        let level = __level(0);
        if (level.holds(place))
            __write(level.index(place), value);
    }

    Ref<T> __atomicPlace(uint3 place)
    {
        let isOwn = __word(__format, __FormatWord.Size) == 0;
        __assert(isOwn, "an atomic needs a texture whose format is its own type");
        let level = __level(0);
        // Narrower texels need not be aligned for it, which on Arm would be a trap.
        return __elementIfAny(__cast<T>(__bytes), select(isOwn & level.holds(place), level.index(place), 0xFFFFFFFF));
    }
}
