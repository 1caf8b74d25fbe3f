//! The texture types. `[__texture]` tells the host a type's axes, layers and access.

// A place of `N` numbers, whose last is a layer if there are more than `Axes`.
uint3 __place<let Axes : int, let N : int>(vector<uint, N> place)
{
    let all = reinterpret<uint3>(place);
    return Axes == 1 ? all.xzy : all;
}

struct __Mip<T : ITexelElement, let Axes : int, let N : int>
{
    __Texels<T> texels;
    uint level;
    __subscript(vector<uint, N> place) -> T { get { return texels.__load(__place<Axes, N>(place), level); } }
}

struct __Mips<T : ITexelElement, let Axes : int, let N : int>
{
    __Texels<T> texels;
    __subscript(uint level) -> __Mip<T, Axes, N> { get { return { texels, level }; } }
}

// `SAMPLER` and `COMPARER` are a method's first parameter, or nothing where the texture has its own.
#define AT __lookup(__sampler, location, offset)
#define LOCATION vector<float, N> location
#define OFFSET vector<int, Axes> offset = 0
#define STEPS vector<float, Axes + Cube> dx, vector<float, Axes + Cube> dy
#define OFFSETS vector<int, Axes> offset, vector<int, Axes> second, vector<int, Axes> third, vector<int, Axes> fourth

#define GATHER(Name, channel) \
    Texel Gather##Name(SAMPLER LOCATION, OFFSET) { return __gather(AT, channel); } \
    Texel Gather##Name(SAMPLER LOCATION, OFFSETS) { return __gather(AT, channel, { offset, second, third, fourth }); } \
    Texel GatherCmp##Name(COMPARER LOCATION, float reference, OFFSET) { return __gather(__comparing(AT, reference), channel); } \
    Texel GatherCmp##Name(COMPARER LOCATION, float reference, OFFSETS) \
    { return __gather(__comparing(AT, reference), channel, { offset, second, third, fourth }); }

#define SAMPLING \
    T SampleLevel(SAMPLER LOCATION, float lod, OFFSET) { return reinterpret<T>(__sample(AT, lod)); } \
    T SampleGrad(SAMPLER LOCATION, STEPS, OFFSET, float leastLod = -1e9) \
    { return reinterpret<T>(__sample(AT, max(__lod(location, dx, dy), leastLod))); } \
    float SampleCmpLevel(COMPARER LOCATION, float reference, float lod, OFFSET) \
    { return float(__sample(__comparing(AT, reference), lod).x); } \
    float SampleCmpLevelZero(COMPARER LOCATION, float reference, OFFSET) \
    { return float(__sample(__comparing(AT, reference), 0.0).x); } \
    T Sample(SAMPLER LOCATION, OFFSET, float leastLod = 0) { return reinterpret<T>(__sampleAtAnyLod(AT)); } \
    T SampleBias(SAMPLER LOCATION, float bias, OFFSET, float leastLod = 0) { return reinterpret<T>(__sampleAtAnyLod(AT)); } \
    float SampleCmp(COMPARER LOCATION, float reference, OFFSET) { return float(__sampleAtAnyLod(__comparing(AT, reference)).x); } \
    float CalculateLevelOfDetail(SAMPLER vector<float, Axes + Cube> location) { return __needsDerivatives<float>(); } \
    GATHER(, 0) GATHER(Red, 0) GATHER(Green, 1) GATHER(Blue, 2) GATHER(Alpha, 3)

T __needsDerivatives<T>();

// What every read-only texture has, besides sampling.
struct __Readable<T : ITexelElement, let Axes : int, let Cube : int, let N : int> : __Filtered<T, Axes, Cube, N>
{
    __subscript(vector<uint, N> place) -> T { get { return __load(__place<Axes, N>(place), 0); } }

    property mips : __Mips<T, Axes, N> { get { return { this }; } }

    // The place, and then the mip level.
    [ForceInline] T Load(vector<int, N + 1> location, OFFSET)
    {
        let place = reinterpret<vector<uint, N>>(location) + reinterpret<vector<uint, N>>(offset);
        return __load(__place<Axes, N>(place), uint(location[N]));
    }

    T Load(vector<int, N + 1> location, vector<int, Axes> offset, out uint status) { status = 1; return Load(location, offset); }
}

#define SAMPLER SamplerState __sampler,
#define COMPARER SamplerComparisonState __sampler,
struct __Separate<T : ITexelElement, let Axes : int, let Cube : int, let N : int> : __Readable<T, Axes, Cube, N>
{
    SAMPLING
}
#undef SAMPLER
#undef COMPARER

#define SAMPLER
#define COMPARER
struct __Combined<T : ITexelElement, let Axes : int, let Cube : int, let N : int> : __Readable<T, Axes, Cube, N>
{
    __Sampler __sampler;
    SAMPLING
}

struct __Writable<T : ITexelElement, let Axes : int, let N : int> : __Texels<T>
{
    __subscript(vector<uint, N> place) -> T
    {
        get { return __load(__place<Axes, N>(place), 0); }
        [nonmutating] set { __store(__place<Axes, N>(place), newValue); }
        [nonmutating] [__atomic] ref { return __atomicPlace(__place<Axes, N>(place)); }
    }

    T Load(vector<int, N> place) { return this[vector<uint, N>(place)]; }
    T Load(vector<int, N> place, out uint status) { status = 1; return Load(place); }
    void Store(vector<uint, N> place, T value) { __store(__place<Axes, N>(place), value); }
}

// `GetDimensions`, by how many sizes it gives.
#define SIZES1 \
    void GetDimensions(out uint x) { x = __level(0).size.x; } \
    void GetDimensions(uint mip, out uint x, out uint levels) { x = __level(mip).size.x; levels = __levelCount(); }
#define SIZES2(second) \
    void GetDimensions(out uint x, out uint y) { uint levels; GetDimensions(0, x, y, levels); } \
    void GetDimensions(uint mip, out uint x, out uint y, out uint levels) \
    { let size = __level(mip).size; x = size.x; y = size.second; levels = __levelCount(); }
#define SIZES3(faces) \
    void GetDimensions(out uint x, out uint y, out uint z) { uint levels; GetDimensions(0, x, y, z, levels); } \
    void GetDimensions(uint mip, out uint x, out uint y, out uint z, out uint levels) \
    { let size = __level(mip).size; x = size.x; y = size.y; z = size.z / faces; levels = __levelCount(); }

#define READ_ONLY(Shape, word, Axes, Cube, N, SIZES) \
    [__texture(word)] struct Texture##Shape<T : ITexelElement = float4> : __Separate<T, Axes, Cube, N> { SIZES } \
    [__texture(word, "combined")] struct Sampler##Shape<T : ITexelElement = float4> : __Combined<T, Axes, Cube, N> { SIZES }

#define WRITABLE(Shape, word, Axes, N, SIZES) \
    [__texture(word, "rw")] struct RWTexture##Shape<T : ITexelElement = float4> : __Writable<T, Axes, N> { SIZES } \
    typealias WTexture##Shape<T : ITexelElement = float4> = RWTexture##Shape<T>;

READ_ONLY(1D, "1d", 1, 0, 1, SIZES1)
READ_ONLY(1DArray, "1d array", 1, 0, 2, SIZES2(z))
READ_ONLY(2D, "2d", 2, 0, 2, SIZES2(y))
READ_ONLY(2DArray, "2d array", 2, 0, 3, SIZES3(1))
READ_ONLY(3D, "3d", 3, 0, 3, SIZES3(1))
READ_ONLY(Cube, "cube", 2, 1, 3, SIZES2(y))
READ_ONLY(CubeArray, "cube array", 2, 1, 4, SIZES3(6))
WRITABLE(1D, "1d", 1, 1, SIZES1)
WRITABLE(1DArray, "1d array", 1, 2, SIZES2(z))
WRITABLE(2D, "2d", 2, 2, SIZES2(y))
WRITABLE(2DArray, "2d array", 2, 3, SIZES3(1))
WRITABLE(3D, "3d", 3, 3, SIZES3(1))

// Each sample of a pixel is in a layer of its own. A count of them in the type means nothing.
#define MULTISAMPLED(Access, words, SET) \
    struct __##Access##Sample<T : ITexelElement> : __Texels<T> \
    { \
        uint __index; \
        __subscript(uint2 place) -> T { get { return __load(uint3(place, __index), 0); } SET(__index) } \
    } \
    struct __##Access##Samples<T : ITexelElement> \
    { \
        __Texels<T> texels; \
        __subscript(uint index) -> __##Access##Sample<T> { get { return { texels, index }; } } \
    } \
    [__texture words] struct Access##Texture2DMS<T : ITexelElement = float4, let count : int = 0> : __Texels<T> \
    { \
        void GetDimensions(out uint x, out uint y, out uint samples) \
        { let size = __level(0).size; x = size.x; y = size.y; samples = size.z; } \
        T Load(int2 place, int index, int2 offset = 0) { return this[uint2(place + offset), index]; } \
        __subscript(uint2 place, uint index = 0) -> T { get { return __load(uint3(place, index), 0); } SET(index) } \
        property sample : __##Access##Samples<T> { get { return { this }; } } \
    }

#define NO_SETTER(index)
#define SETTER(index) [nonmutating] set { __store(uint3(place, index), newValue); }
MULTISAMPLED(, ("2d array"), NO_SETTER)
MULTISAMPLED(RW, ("2d array", "rw"), SETTER)

typealias Sampler2DShadow = Sampler2D<float>;
typealias Sampler2DArrayShadow = Sampler2DArray<float>;
typealias SamplerCubeShadow = SamplerCube<float>;
