//! Samplers: addressing, filtering, mip levels and cube faces, as Vulkan defines them.
//!
//! A sampler is some words from the host, and a launch is compiled for them as for its formats.

enum __Filter : uint { Point, Linear }
enum __Address : uint { Clamp, Wrap, Mirror, Border, MirrorOnce }

// The comparison has a bit for each of less, equal and greater.
enum __SamplerWord : uint { Mag, Min, Mip, Comparison, Addresses, Border = 7, Bias = 11, MinLod, MaxLod }

struct __Sampler
{
    [__buffer("sampler")] __View<uint> __words;

    uint __word(__SamplerWord word, uint index = 0) { return __element(__words, uint(word) + index); }
    bool __isLinear(__SamplerWord word) { return __Filter(__word(word)) == __Filter.Linear; }

    __Address __address(int axis) { return __Address(__word(__SamplerWord.Addresses, axis)); }
    bool __hasBorder() { return __address(0) == __Address.Border | __address(1) == __Address.Border | __address(2) == __Address.Border; }

    float4 __border()
    {
        float4 colour = 0.0;
        [ForceUnroll] for (int i = 0; i < 4; i++)
            colour[i] = asfloat(__word(__SamplerWord.Border, i));
        return colour;
    }

    bool __passes(float reference, float depth)
    {
        return (__word(__SamplerWord.Comparison) & select(reference < depth, 1u, select(reference == depth, 2u, 4u))) != 0;
    }
}

[__texture("sampler")] struct SamplerState : __Sampler {}
[__texture("sampler")] struct SamplerComparisonState : __Sampler {}

// A sampler at one point of a texture.
struct __Lookup
{
    __Sampler sampler;
    // From 0 to 1 on the axes that are filtered.
    float3 point;
    // The layer or the face, where the third axis is not filtered.
    uint layer;
    int3 offset;
    bool compares;
    float reference;
    // What a texel's 1 is read as.
    float one;
}

// Two neighbouring texels along one axis, and how far the point is from the first to the second.
struct __Span
{
    int2 texels;
    bool2 inside;
    float weight;
}

[__inline] __Span __span(float point, int size, int offset, __Address address, bool isLinear)
{
    let periods = address == __Address.Wrap ? 1 : address == __Address.Mirror ? 2 : 0;
    if (periods != 0)
        point -= float(periods) * floor(point / float(periods));
    // The limits keep the arithmetic from wrapping, and turn NaN into a number.
    precise float scaled = clamp(point * float(size) - select(isLinear, 0.5, 0.0), -1e9, 1e9);
    let period = periods * size;
    var first = int(floor(scaled)) + offset;
    if (periods != 0 && offset != 0)
        first = (first % period + period) % period;

    var texels = int2(first, first + 1);
    if (periods != 0)
        texels += select(texels < 0, period, select(texels >= period, -period, 0));
    if (address == __Address.Mirror)
        texels = min(texels, period - 1 - texels);
    if (address == __Address.MirrorOnce)
        texels = max(texels, -1 - texels);

    __Span span;
    span.texels = max(min(texels, size - 1), 0);
    span.inside = select(address == __Address.Border, texels == span.texels, true);
    span.weight = scaled - floor(scaled);
    return span;
}

// The face that a direction points at. Ties go to z, then y.
uint __face<S>(vector<S, 3> direction)
{
    let size = abs(direction);
    let negative = uint3(direction < S(0));
    return size.z >= max(size.x, size.y) ? 4 + negative.z : size.y >= size.x ? 2 + negative.y : negative.x;
}

// A direction as a face sees it: rightwards, downwards and outwards.
vector<S, 3> __onFace<S>(vector<S, 3> d, uint face)
{
    let sign = S(1 - 2 * int(face & 1));
    let onX = vector<S, 3>(-sign * d.z, -d.y, sign * d.x);
    let onY = vector<S, 3>(d.x, sign * d.z, sign * d.y);
    return select(face < 2, onX, select(face < 4, onY, vector<S, 3>(sign * d.x, -d.y, sign * d.z)));
}

int3 __fromFace(int3 p, uint face)
{
    let sign = 1 - 2 * int(face & 1);
    let onX = int3(sign * p.z, -p.y, -sign * p.x);
    let onY = int3(p.x, sign * p.z, sign * p.y);
    return select(face < 2, onX, select(face < 4, onY, int3(sign * p.x, -p.y, sign * p.z)));
}

// A texel just past the edge of a face is on the next face. Directions are in half texels.
uint3 __aroundCube(int2 texel, uint layer, int size)
{
    let direction = __fromFace(int3(2 * texel + 1 - size, size), layer % 6);
    let face = __face(direction);
    let place = max(min((__onFace(direction, face).xy + size) >> 1, size - 1), 0);
    return uint3(uint2(place), layer - layer % 6 + face);
}

vector<S, 4> __blend<S>(vector<S, 4> a, vector<S, 4> b, float weight)
{
    return a + (b - a) * S(weight);
}

// `Axes` are filtered, and a cube has two. A location has `N` numbers: a direction or a point, and
// then any layer.
struct __Filtered<T : ITexelElement, let Axes : int, let Cube : int, let N : int> : __Texels<T>
{
    [__inline] __Lookup __lookup(__Sampler sampler, vector<float, N> location, vector<int, Axes> offset)
    {
        let layers = __level(0).size.z / (1 + 5 * Cube);
        let layer = N > Axes + Cube ? min(uint(round(location[N - 1])), max(layers, 1) - 1) : 0;
        __Lookup at = { sampler, reinterpret<float3>(location), layer, reinterpret<int3>(offset), false, 0.0, 1.0 };
        if (Cube == 1)
        {
            let face = __face(at.point);
            let seen = __onFace(at.point, face);
            at.point = float3(0.5 * (seen.xy / seen.z) + 0.5, 0.0);
            at.layer = 6 * layer + face;
        }
        return at;
    }

    __Lookup __comparing(__Lookup at, float reference)
    {
        at.compares = true;
        at.reference = reference;
        return at;
    }

    [__inline] Texel __fetch(__Lookup at, uint index, bool isInside)
    {
        var texel = select(isInside, __read(index, at.one), Texel(at.sampler.__border()));
        if (at.compares)
        {
            [ForceUnroll] for (int i = 0; i < 4; i++)
                texel[i] = T.Element(at.sampler.__passes(at.reference, float(texel[i])));
        }
        return texel;
    }

    [__inline] __Span __along(__Lookup at, __Level level, int axis, bool isLinear)
    {
        if (axis >= Axes)
            return { int2(axis == 2 ? int(at.layer) : 0), bool2(true), 0.0 };
        let address = Cube == 1 ? __Address.Clamp : at.sampler.__address(axis);
        return __span(at.point[axis], int(level.size[axis]), at.offset[axis], address, isLinear);
    }

    // The texels around a point of a cube, with x counting fastest.
    [__inline] Texel[4] __cubeCorners(__Lookup at, __Level level)
    {
        precise float2 scaled = saturate(at.point.xy) * float(level.size.x) - 0.5;
        let size = int(level.size.x);
        Texel[4] corners = {};
        Texel sum = T.Element(0);
        int missing = -1;
        [unroll] for (int i = 0; i < 4; i++)
        {
            let texel = int2(floor(scaled)) + int2(i & 1, i >> 1);
            corners[i] = __fetch(at, level.index(__aroundCube(texel, at.layer, size)), true);
            let isMissing = all(uint2(texel) >= uint(size));
            missing = select(isMissing, i, missing);
            sum += select(isMissing, T.Element(0), corners[i]);
        }
        // Only three texels meet at a corner of the cube, and their mean stands for the fourth.
        [ForceUnroll] for (int i = 0; i < 4; i++)
            corners[i] = select(i == missing, sum / T.Element(3), corners[i]);
        return corners;
    }

    // The texels around a point in one slice. A line has only the first two.
    [__inline] Texel[4] __corners(__Lookup at, __Level level, __Span x, __Span y, int z, bool isInside)
    {
        if (Cube == 1)
            return __cubeCorners(at, level);
        else
        {
            // With all four indices ahead of the first read, a CPU can make the reads as one.
            let rows = uint2(level.index(uint3(0, y.texels[0], z)), level.index(uint3(0, y.texels[1], z)));
            let indices = rows.xxyy + uint4(x.texels.xyxy);
            Texel[4] corners = {};
            [unroll] for (int i = 0; i < (Axes == 1 ? 2 : 4); i++)
                corners[i] = __fetch(at, indices[i], isInside & x.inside[i & 1] & y.inside[i >> 1]);
            return corners;
        }
    }

    [__inline] Texel __filter(__Lookup at, __Level level, bool isLinear)
    {
        let x = __along(at, level, 0, isLinear);
        let y = __along(at, level, 1, isLinear);
        let z = __along(at, level, 2, isLinear);
        if (!isLinear)
        {
            let place = uint3(int3(x.texels[0], y.texels[0], z.texels[0]));
            return __fetch(at, level.index(place), x.inside[0] & y.inside[0] & z.inside[0]);
        }
        Texel result = T.Element(0);
        [unroll] for (int i = 0; i < (Axes == 3 ? 2 : 1); i++)
        {
            let corners = __corners(at, level, x, y, z.texels[i], z.inside[i]);
            var slice = __blend(corners[0], corners[1], x.weight);
            if (Axes > 1)
                slice = __blend(slice, __blend(corners[2], corners[3], x.weight), y.weight);
            result = i == 0 ? slice : __blend(result, slice, z.weight);
        }
        return result;
    }

    // Integers cannot be blended, so they are always sampled at a point.
    [__inline] Texel __sample(__Lookup at, float lod)
    {
        let sampler = at.sampler;
        let blends = T.Element is __BuiltinFloatingPointType;
        lod += asfloat(sampler.__word(__SamplerWord.Bias));
        lod = clamp(lod, asfloat(sampler.__word(__SamplerWord.MinLod)), asfloat(sampler.__word(__SamplerWord.MaxLod)));
        let isLinear = blends & select(lod > 0, sampler.__isLinear(__SamplerWord.Min), sampler.__isLinear(__SamplerWord.Mag));

        let format = __settled(__format);
        lod = __word(format, __FormatWord.HasMips) != 0 && lod > 0 ? min(lod, float(__levelCount() - 1)) : 0.0;
        if (!(blends & sampler.__isLinear(__SamplerWord.Mip)))
            lod = max(ceil(lod - 0.5), 0.0);
        let weight = lod - floor(lod);
        // Blending the stored integers leaves one division for a sample, in place of one for each texel.
        if (T.Element is float && !at.compares && !sampler.__hasBorder())
            at.one = __storedOne(format);
        var result = __filter(at, __level(uint(lod)), isLinear);
        if (weight > 0)
            result = __blend(result, __filter(at, __level(uint(lod) + 1), isLinear), weight);
        return result / T.Element(at.one);
    }

    // With no derivatives there is no level of detail, so this serves only where none would matter.
    [__inline] Texel __sampleAtAnyLod(__Lookup at)
    {
        let hasOneFilter = at.sampler.__word(__SamplerWord.Min) == at.sampler.__word(__SamplerWord.Mag);
        __assert(__levelCount() == 1 & hasOneFilter,
            "choosing a mip level or a filter by derivatives is not supported; use `SampleLevel` or `SampleGrad`");
        return __sample(at, 0.0);
    }

    // How far a step of the location goes, in texels of the first level, squared.
    float __footprint(vector<float, N> location, vector<float, Axes + Cube> step)
    {
        var moved = reinterpret<float3>(step);
        if (Cube == 1)
        {
            let face = __face(reinterpret<float3>(location));
            let seen = __onFace(reinterpret<float3>(location), face);
            moved = __onFace(moved, face);
            moved = float3(0.5 * (moved.xy * seen.z - seen.xy * moved.z) / (seen.z * seen.z), 0.0);
        }
        moved *= float3(__level(0).size);
        return dot(moved, moved);
    }

    float __lod(vector<float, N> location, vector<float, Axes + Cube> dx, vector<float, Axes + Cube> dy)
    {
        return 0.5 * log2(max(__footprint(location, dx), __footprint(location, dy)));
    }

    // One channel of the four texels that a linear filter would blend, anticlockwise from the lower left.
    [__inline] Texel __gather(__Lookup at, int channel)
    {
        let level = __level(0);
        let corners = __corners(at, level, __along(at, level, 0, true), __along(at, level, 1, true), int(at.layer), true);
        return Texel(corners[2][channel], corners[3][channel], corners[1][channel], corners[0][channel]);
    }

    // Each of the four has an offset of its own, and is the upper left texel there.
    [__inline] Texel __gather(__Lookup at, int channel, vector<int, Axes> offsets[4])
    {
        Texel gathered = T.Element(0);
        [unroll] for (int i = 0; i < 4; i++)
        {
            at.offset = reinterpret<int3>(offsets[i]);
            gathered[i] = __gather(at, channel).w;
        }
        return gathered;
    }
}
