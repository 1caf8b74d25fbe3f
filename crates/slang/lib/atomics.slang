//! Atomic operations: `Interlocked*`, their byte-address forms, and `Atomic<T>`.

interface IAtomicable {}
interface IArithmeticAtomicable : IAtomicable, IArithmetic {}
interface IBitAtomicable : IArithmeticAtomicable, IInteger {}

extension int : IBitAtomicable {}
extension uint : IBitAtomicable {}
extension int64_t : IBitAtomicable {}
extension uint64_t : IBitAtomicable {}
extension half : IArithmeticAtomicable {}
extension float : IArithmeticAtomicable {}
extension double : IArithmeticAtomicable {}

// Each gives the value that it found.
[__op("atomic.add", "atomic.add", "atomic.fadd")] T __atomicAdd<T>(__ref T place, T value);
[__op("atomic.smin", "atomic.umin", "atomic.fmin")] T __atomicMin<T>(__ref T place, T value);
[__op("atomic.smax", "atomic.umax", "atomic.fmax")] T __atomicMax<T>(__ref T place, T value);
[__op("atomic.and")] T __atomicAnd<T>(__ref T place, T value);
[__op("atomic.or")] T __atomicOr<T>(__ref T place, T value);
[__op("atomic.xor")] T __atomicXor<T>(__ref T place, T value);
[__op("atomic.exchange")] T __atomicExchange<T>(__ref T place, T value);
[__op("atomic.compare_exchange")] T __atomicCompareExchange<T>(__ref T place, T expected, T value);
[__op("load.coherent")] T __atomicLoad<T>(__ref T place);
[__op("store.coherent")] void __atomicStore<T>(__ref T place, T value);

// A byte-address buffer has no type of its own, so the operand's says whether it is signed.
#define INTERLOCKED(Name, Kind) \
    void Interlocked##Name<T : Kind>(__ref T dest, T value) { __atomic##Name(dest, value); } \
    void Interlocked##Name<T : Kind>(__ref T dest, T value, out T original) \
    { original = __atomic##Name(dest, value); } \
    extension RWByteAddressBuffer \
    { \
        INTERLOCKED_AT(Name, Name, uint) \
        INTERLOCKED_AT(Name, Name, int) \
        INTERLOCKED_AT(Name##64, Name, uint64_t) \
        INTERLOCKED_AT(Name##64, Name, int64_t) \
        uint64_t Interlocked##Name##U64(uint offset, uint64_t value) \
        { return __atomic##Name(__at<uint64_t>(offset), value); } \
    }

#define INTERLOCKED_AT(Method, Name, T) \
    void Interlocked##Method(uint offset, T value) { __atomic##Name(__at<T>(offset), value); } \
    void Interlocked##Method(uint offset, T value, out T original) \
    { original = __atomic##Name(__at<T>(offset), value); }

INTERLOCKED(Add, IArithmeticAtomicable)
INTERLOCKED(Min, IArithmeticAtomicable)
INTERLOCKED(Max, IArithmeticAtomicable)
INTERLOCKED(And, IBitAtomicable)
INTERLOCKED(Or, IBitAtomicable)
INTERLOCKED(Xor, IBitAtomicable)
INTERLOCKED(Exchange, IAtomicable)

// Floats are compared by their bits.
#define COMPARE(Suffix) \
    void InterlockedCompareStore##Suffix<T : IAtomicable>(__ref T dest, T expected, T value) \
    { __atomicCompareExchange(dest, expected, value); } \
    void InterlockedCompareExchange##Suffix<T : IAtomicable>(__ref T dest, T expected, T value, out T original) \
    { original = __atomicCompareExchange(dest, expected, value); }

#define COMPARE_AT(Suffix, T) \
    void InterlockedCompareStore##Suffix(uint offset, T expected, T value) \
    { __atomicCompareExchange(__at<T>(offset), expected, value); } \
    void InterlockedCompareExchange##Suffix(uint offset, T expected, T value, out T original) \
    { original = __atomicCompareExchange(__at<T>(offset), expected, value); }

COMPARE()
COMPARE(FloatBitwise)

void InterlockedCompareExchangeFloatBitwise(__ref float dest, float expected, float value)
{
    __atomicCompareExchange(dest, expected, value);
}

extension RWByteAddressBuffer
{
    COMPARE_AT(, uint)
    COMPARE_AT(64, uint64_t)
    COMPARE_AT(U64, uint64_t)
    COMPARE_AT(FloatBitwise, float)
    INTERLOCKED_AT(AddI64, Add, int64_t)
    INTERLOCKED_AT(AddF16, Add, half)
    INTERLOCKED_AT(AddF16Emulated, Add, half)
    INTERLOCKED_AT(AddF32, Add, float)
    INTERLOCKED_AT(AddF64, Add, double)
    INTERLOCKED_AT(ExchangeFloat, Exchange, float)
}

void InterlockedAddF16Emulated(half* dest, half value, out half original)
{
    original = __atomicAdd(*dest, value);
}

// Each half is atomic on its own, as in CUDA.
half2 __atomicAdd(__ref half2 place, half2 value) { return half2(__atomicAdd(place.x, value.x), __atomicAdd(place.y, value.y)); }

void InterlockedAddF16x2(half2* dest, half2 value, out half2 original) { original = __atomicAdd(*dest, value); }

enum MemoryOrder { Relaxed, Acquire, Release, AcquireRelease, SeqCst }

void __release(MemoryOrder order)
{
    if (order != MemoryOrder.Relaxed && order != MemoryOrder.Acquire)
        AllMemoryBarrier();
}

T __acquired<T>(T found, MemoryOrder order)
{
    if (order != MemoryOrder.Relaxed && order != MemoryOrder.Release)
        AllMemoryBarrier();
    return found;
}

struct Atomic<T : IAtomicable>
{
    T __value;

    [__ref] T load(MemoryOrder order = MemoryOrder.Relaxed)
    {
        __release(order);
        return __acquired(__atomicLoad(__value), order);
    }

    [__ref] void store(T value, MemoryOrder order = MemoryOrder.Relaxed)
    {
        __release(order);
        __atomicStore(__value, value);
    }

    [__ref] T exchange(T value, MemoryOrder order = MemoryOrder.Relaxed)
    {
        return __atomic_exchange(__value, value, order);
    }

    [__ref] T compareExchange(
        T expected, T value, MemoryOrder success = MemoryOrder.Relaxed, MemoryOrder failure = MemoryOrder.Relaxed)
    {
        __release(success);
        return __acquired(__acquired(__atomicCompareExchange(__value, expected, value), success), failure);
    }
}

// An operation with a memory order, as a function and as methods that give or drop the old value.
#define ORDERED(name, Name, Kind, update) \
    T __atomic_##name<T>(__ref T place, T value, MemoryOrder order = MemoryOrder.Relaxed) \
    { __release(order); return __acquired(update, order); } \
    void __atomic_reduce_##name<T>(__ref T place, T value, MemoryOrder order = MemoryOrder.Relaxed) \
    { __atomic_##name(place, value, order); } \
    extension<T : Kind> Atomic<T> \
    { \
        [__ref] T name(T value, MemoryOrder order = MemoryOrder.Relaxed) \
        { return __atomic_##name(__value, value, order); } \
        [__ref] void reduce##Name(T value, MemoryOrder order = MemoryOrder.Relaxed) { name(value, order); } \
    }

#define STEP(name, short, Short, update) \
    T __atomic_##name<T>(__ref T place, MemoryOrder order = MemoryOrder.Relaxed) \
    { return update(place, T(1), order); } \
    void __atomic_reduce_##short<T>(__ref T place, MemoryOrder order = MemoryOrder.Relaxed) \
    { update(place, T(1), order); } \
    extension<T : IBitAtomicable> Atomic<T> \
    { \
        [__ref] T name(MemoryOrder order = MemoryOrder.Relaxed) { return update(__value, T(1), order); } \
        [__ref] void reduce##Short(MemoryOrder order = MemoryOrder.Relaxed) { name(order); } \
    }

ORDERED(add, Add, IArithmeticAtomicable, __atomicAdd(place, value))
ORDERED(sub, Sub, IArithmeticAtomicable, __atomicAdd(place, -value))
ORDERED(min, Min, IArithmeticAtomicable, __atomicMin(place, value))
ORDERED(max, Max, IArithmeticAtomicable, __atomicMax(place, value))
ORDERED(and, And, IBitAtomicable, __atomicAnd(place, value))
ORDERED(or, Or, IBitAtomicable, __atomicOr(place, value))
ORDERED(xor, Xor, IBitAtomicable, __atomicXor(place, value))
STEP(increment, inc, Inc, __atomic_add)
STEP(decrement, dec, Dec, __atomic_sub)

T __atomic_exchange<T>(__ref T place, T value, MemoryOrder order = MemoryOrder.Relaxed)
{
    __release(order);
    return __acquired(__atomicExchange(place, value), order);
}

// As with any variable, these give the new value, apart from the postfix ones.
T operator+=<T : IArithmeticAtomicable>(__ref Atomic<T> place, T value) { return place.add(value) + value; }
T operator-=<T : IArithmeticAtomicable>(__ref Atomic<T> place, T value) { return place.sub(value) - value; }
T operator&=<T : IBitAtomicable>(__ref Atomic<T> place, T value) { return place.and(value) & value; }
T operator|=<T : IBitAtomicable>(__ref Atomic<T> place, T value) { return place.or(value) | value; }
T operator^=<T : IBitAtomicable>(__ref Atomic<T> place, T value) { return place.xor(value) ^ value; }
__prefix T operator++<T : IBitAtomicable>(__ref Atomic<T> place) { return place.increment() + T(1); }
__prefix T operator--<T : IBitAtomicable>(__ref Atomic<T> place) { return place.decrement() - T(1); }
__postfix T operator++<T : IBitAtomicable>(__ref Atomic<T> place) { return place.increment(); }
__postfix T operator--<T : IBitAtomicable>(__ref Atomic<T> place) { return place.decrement(); }
