//! Buffers of every kind, constant buffers, and `Span<T>`.
//!
//! `[__buffer("kind")]` makes a view a parameter that the host binds. It is named by the path to it,
//! less the fields whose names start with `__`.

// A run of elements whose length is known at run time.
struct __View<T> {}

[__op("element")] Ref<T> __element<T, I>(__View<T> view, I index);
[__op("length")] uint64_t __length<T>(__View<T> view);
[__op("slice")] __View<T> __slice<T>(__View<T> view, uint64_t start, uint64_t length);
[__op("cast")] __View<U> __cast<U, T>(__View<T> view);
[__op("view")] __View<T> __view<T, let N : int>(__constref T array[N]);
__View<T> __aligned<T>(__View<T> view, uint bytes);

// Every buffer has the natural layout, whichever of these it names.
interface IBufferDataLayout {}
struct DefaultDataLayout : IBufferDataLayout {}
struct ScalarDataLayout : IBufferDataLayout {}
struct CDataLayout : IBufferDataLayout {}
struct Std140DataLayout : IBufferDataLayout {}
struct Std430DataLayout : IBufferDataLayout {}

struct ConstantBuffer<T, Layout = DefaultDataLayout> { T __contents; }
struct ParameterBlock<T> { T __contents; }
typealias TextureBuffer<T> = ConstantBuffer<T>;

#define INDEXED(Access) \
    __subscript(uint index) -> T { [nonmutating] Access ref { return __element(__elements, index); } } \
    __subscript(uint64_t index) -> T { [nonmutating] Access ref { return __element(__elements, index); } } \
    LOADS

#define LOADS \
    T Load(uint index) { return __element(__elements, index); } \
    T Load(uint index, out uint status) { status = 1; return __element(__elements, index); } \
    int getCount() { return int(__length(__elements)); }

#define STRUCTURED \
    void GetDimensions(out uint count, out uint stride) \
    { count = uint(__length(__elements)); stride = uint(__stride<T>()); }

#define TYPED void GetDimensions(out uint count) { count = uint(__length(__elements)); }

[__op("atomic.add")] uint __advance(__ref uint counter, uint step);
uint __count(__View<uint> counter, int step) { return __advance(__element(counter, 0), uint(step)); }

struct StructuredBuffer<T, Layout = DefaultDataLayout> : IArray<T>
{
    [__buffer("structured")] __View<T> __elements;
    INDEXED([__readonly])
    STRUCTURED
}

struct RWStructuredBuffer<T, Layout = DefaultDataLayout> : IRWArray<T>
{
    [__buffer("rw structured")] __View<T> __elements;
    [__buffer("rw optional counter")] __View<uint> counter;
    INDEXED()
    STRUCTURED
    uint IncrementCounter() { return __count(counter, 1); }
    uint DecrementCounter() { return __count(counter, -1) - 1; }
}

struct AppendStructuredBuffer<T, Layout = DefaultDataLayout>
{
    [__buffer("rw structured")] __View<T> __elements;
    [__buffer("rw counter")] __View<uint> counter;
    STRUCTURED
    void Append(T value) { __element(__elements, __count(counter, 1)) = value; }
}

struct ConsumeStructuredBuffer<T, Layout = DefaultDataLayout>
{
    [__buffer("rw structured")] __View<T> __elements;
    [__buffer("rw counter")] __View<uint> counter;
    STRUCTURED
    T Consume() { return __element(__elements, __count(counter, -1) - 1); }
}

struct Buffer<T = float4>
{
    [__buffer("typed")] __View<T> __elements;
    INDEXED([__readonly])
    TYPED
}

struct RWBuffer<T = float4>
{
    [__buffer("rw typed")] __View<T> __elements;
    [__buffer("format")] __View<uint> __format;
    __subscript(uint index) -> T
    {
        get { return __element(__elements, index); }
        [nonmutating] set { __element(__elements, index) = __asStored(newValue, __format); }
        [nonmutating] [__atomic] ref { return __element(__elements, index); }
    }
    LOADS
    TYPED
}

typealias RasterizerOrderedStructuredBuffer<T> = RWStructuredBuffer<T>;
typealias RasterizerOrderedBuffer<T> = RWBuffer<T>;

bool CheckAccessFullyMapped(uint status) { return status != 0; }

[__op("on_device.check")] bool __isChecking();

// The value at a byte offset, which is rounded down to the type's alignment. A scalar is an
// element of the whole buffer, so that neighbouring threads are seen to touch neighbouring elements.
Ref<T> __atByte<T>(__View<uint> words, uint offset)
{
    if (sizeof(T) == alignof(T))
        return __element(__cast<T>(words), offset / uint(sizeof(T)));
    else
    {
        // On `check`, the view takes in the values around this one, for an index and a length to report.
        uint index = __isChecking() ? offset / __stride<T>() : 0;
        uint bytes = __isChecking() ? 0xFFFFFFFFu : __stride<T>();
        return __element(__cast<T>(__slice(__cast<uint8_t>(words), offset - index * __stride<T>(), bytes)), index);
    }
}

// Each word of a vector is in or out of bounds on its own.
vector<uint, N> __loadWords<let N : int>(__View<uint> words, uint offset)
{
    vector<uint, N> values;
    [ForceUnroll] for (int i = 0; i < N; i++)
        values[i] = __element(words, offset / 4 + i);
    return values;
}

void __storeWords<let N : int>(__View<uint> words, uint offset, vector<uint, N> values)
{
    [ForceUnroll] for (int i = 0; i < N; i++)
        __element(words, offset / 4 + i) = values[i];
}

#define LOAD_WORDS(N) \
    uint##N Load##N(uint offset) { return __loadWords<N>(__words, offset); } \
    uint##N Load##N(uint offset, out uint status) { status = 1; return Load##N(offset); } \
    uint##N Load##N##Aligned(uint offset, uint alignment = 4) { return Load##N(offset); }

#define STORE_WORDS(N) \
    void Store##N(uint offset, uint##N values, uint alignment = 4) { __storeWords<N>(__words, offset, values); } \
    void Store##N##Aligned(uint offset, uint##N values) { Store##N(offset, values); }

#define BYTES \
    Ref<T> __at<T>(uint offset) { return __atByte<T>(__words, offset); } \
    void GetDimensions(out uint bytes) { bytes = uint(__length(__cast<uint8_t>(__words))); } \
    T Load<T = uint>(uint offset) { return __at<T>(offset); } \
    T Load<T = uint>(uint offset, out uint status) { status = 1; return __at<T>(offset); } \
    T LoadAligned<T>(uint offset, uint alignment = 4) { return __at<T>(offset); } \
    LOAD_WORDS(2) LOAD_WORDS(3) LOAD_WORDS(4)

struct ByteAddressBuffer
{
    [__buffer("bytes")] __View<uint> __words;
    BYTES
}

struct RWByteAddressBuffer
{
    [__buffer("rw bytes")] __View<uint> __words;
    BYTES
    STORE_WORDS(2) STORE_WORDS(3) STORE_WORDS(4)
    void Store<T>(uint offset, T value, uint alignment = 4) { __at<T>(offset) = value; }
    void StoreAligned<T>(uint offset, T value) { __at<T>(offset) = value; }
}

typealias RasterizerOrderedByteAddressBuffer = RWByteAddressBuffer;

// A window on a buffer or an array. Accesses outside it read zero and write nothing.
#define SPAN(Name) \
    __View<T> __elements; \
    __init(__View<T> elements) { __elements = elements; } \
    __implicit_conversion(150) __init<L>(RWStructuredBuffer<T, L> buffer) { __elements = buffer.__elements; } \
    __implicit_conversion(150) __init(RWBuffer<T> buffer) { __elements = buffer.__elements; } \
    property uint length { get { return uint(__length(__elements)); } } \
    Name<T> slice(uint start, uint count = 0xFFFFFFFF) { return Name<T>(__slice(__elements, start, count)); } \
    Name<U> cast<U>() { return Name<U>(__cast<U>(__elements)); } \
    Name<T> align<let bytes : uint>() { return Name<T>(__aligned(__elements, bytes)); }

struct Span<T> : IRWArray<T>
{
    SPAN(Span)
    INDEXED()
    __init<let N : int>(__ref T array[N]) { __elements = __view(array); }
}

struct ReadOnlySpan<T> : IArray<T>
{
    SPAN(ReadOnlySpan)
    INDEXED([__readonly])
    __implicit_conversion(150) __init(Span<T> span) { __elements = span.__elements; }
    __implicit_conversion(150) __init<L>(StructuredBuffer<T, L> buffer) { __elements = buffer.__elements; }
    __implicit_conversion(150) __init(Buffer<T> buffer) { __elements = buffer.__elements; }
    __init<let N : int>(__constref T array[N]) { __elements = __view(array); }
}
