//! The types that the language itself refers to: vectors, arrays, pointers, tuples and optionals.

// The compiler stands its own types for these five, and looks here for their members.
struct __Scalar {}

struct vector<T = float, let N : int = 4> : IRWArray<T>
{
    typealias Element = T;
    int getCount() { return N; }
}

struct matrix<T = float, let R : int = 4, let C : int = 4> : IRWArray<vector<T, C>>
{
    int getCount() { return R; }
}

struct Array<T, let N : int> : IRWArray<T>
{
    int getCount() { return N; }
}

struct __Pointer<T> {}

// As a function's result: the place that its `return` names.
struct Ref<T> {}

// Its value is the hash of a literal.
struct String {}
typealias NativeString = String;
typealias string = String;

// The types of `nullptr` and `none`.
struct __Null {}
struct __None {}

// Every pointer can reach any memory, and is checked where it is used, so these change nothing.
enum Access { ReadWrite, Read, Immutable }
enum AddressSpace { Device, GroupShared, UserPointer = Device }

typealias Ptr<T, let access : Access = Access.ReadWrite, let space : AddressSpace = AddressSpace.Device,
    Layout = DefaultDataLayout> = T*;
typealias ImmutablePtr<T, let space : AddressSpace = AddressSpace.Device> = T*;
typealias LayoutPtr<T, Layout = DefaultDataLayout> = T*;

typealias size_t = uint64_t;

uint64_t __stride<T>();

T* operator+<T>(T* pointer, int64_t count) { return (T*)(uint64_t(pointer) + uint64_t(count) * __stride<T>()); }
T* operator+<T>(int64_t count, T* pointer) { return pointer + count; }
T* operator-<T>(T* pointer, int64_t count) { return pointer + -count; }
int64_t operator-<T>(T* a, T* b) { return (int64_t(a) - int64_t(b)) / int64_t(__stride<T>()); }

T* __getAddress<T>(__constref T place) { return &place; }
T loadAligned<let alignment : int, T>(T* pointer) { return *pointer; }
void storeAligned<let alignment : int, T>(T* pointer, T value) { *pointer = value; }

struct Tuple<each T> {}

Tuple<T> makeTuple<each T>(T elements) { return Tuple<T>(elements); }
Tuple<T, U> concat<each T, each U>(Tuple<T> a, Tuple<U> b) { return Tuple<T, U>(expand each a, expand each b); }

// Leaves -1, 0 or 1 for the first pair that differs.
void __order<T>(inout int order, T a, T b)
{
    if (order == 0 && !a.equals(b))
        order = a.lessThan(b) ? -1 : 1;
}

extension<each T : IComparable> Tuple<T> : IComparable
{
    int __compare(This other)
    {
        int order = 0;
        expand __order(order, each this, each other);
        return order;
    }

    bool equals(This other) { return __compare(other) == 0; }
    bool lessThan(This other) { return __compare(other) < 0; }
    bool lessThanOrEquals(This other) { return __compare(other) <= 0; }
}

// The compiler counts on the order of these fields.
struct Optional<T>
{
    T __value;
    bool __isPresent;

    __implicit_conversion(150) __init(__None nothing) {}
    __implicit_conversion(150) __init(T value) { __value = value; __isPresent = true; }

    __implicit_conversion(160) __init<U>(Optional<U> other) where T(U) implicit
    {
        if (other.hasValue)
            return This(T(other.value));
        return none;
    }

    __implicit_conversion(160) __init<let present : bool>(Conditional<T, present> other) { return other.get(); }

    property T value { get { return __value; } }
    property bool hasValue { get { return __isPresent; } }
}

bool operator==<T>(Optional<T> a, __None b) { return !a.hasValue; }
bool operator==<T>(__None a, Optional<T> b) { return !b.hasValue; }
bool operator!=<T>(Optional<T> a, __None b) { return a.hasValue; }
bool operator!=<T>(__None a, Optional<T> b) { return b.hasValue; }

// A value that takes no room unless `present` is true.
struct Conditional<T, let present : bool>
{
    T __storage[present];

    __implicit_conversion(150) __init(T value) { set(value); }
    __implicit_conversion(160) __init(Optional<T> value) { set(value.value); }

    Optional<T> get()
    {
        if (present)
            return __storage[0];
        else
            return none;
    }

    [mutating] void set(T value)
    {
        if (present)
            __storage[0] = value;
    }
}

Array<T, countof(U) + 1> makeArray<T, each U>(T first, U rest) { return { first, rest }; }

T[N] makeArrayFromElement<T, let N : int>(T element)
{
    T array[N];
    for (int i = 0; i < N; i++)
        array[i] = element;
    return array;
}

enum _AttributeTargets { Struct, Var, Function, Param }

// Nothing here traces a ray, but engines keep their own rays in this.
struct RayDesc
{
    float3 Origin;
    float TMin;
    float3 Direction;
    float TMax;
}
