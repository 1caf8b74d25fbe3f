//! The built-in interfaces, how the built-in types meet them, and the operators that they give.

interface IDefaultInitializable
{
    __init();
}

interface IComparable
{
    bool equals(This other);
    bool lessThan(This other);
    bool lessThanOrEquals(This other);
}

interface IRangedValue
{
    static const This maxValue;
    static const This minValue;
}

interface IArithmetic : IComparable
{
    __init(int value);
    This add(This other);
    This sub(This other);
    This mul(This other);
    This div(This other);
    This mod(This other);
    This neg();
}

interface ILogical : IComparable
{
    __init(int value);
    This shl(int count);
    This shr(int count);
    This bitAnd(This other);
    This bitOr(This other);
    This bitXor(This other);
    This bitNot();
    This and(This other);
    This or(This other);
    This not();
}

interface IInteger : IArithmetic, ILogical
{
    __init(int64_t value);
    int toInt();
    int64_t toInt64();
    uint toUInt();
    uint64_t toUInt64();
}

// Nothing is differentiated, but types and generics may still mention this.
interface IDifferentiable
{
    associatedtype Differential : IDifferentiable = This;
    static Differential dzero() { return {}; }
    static Differential dadd(Differential a, Differential b) { return a + b; }
}

interface IDifferentiablePtrType {}

interface IFloat : IArithmetic, IDifferentiable
{
    __init(float value);
    float toFloat();
    This scale<T : __BuiltinFloatingPointType>(T factor);
}

interface IArray<T>
{
    int getCount();
    __subscript(int index) -> T { get; }
}

interface IRWArray<T> : IArray<T>
{
    __subscript(int index) -> T { get; set; }
}

interface IMutatingFunc<R, each P>
{
    [mutating] R operator()(expand each P args);
}

interface IFunc<R, each P> : IMutatingFunc<R, P>
{
    R operator()(expand each P args);
}

typealias IDifferentiableFunc<R, each P> = IFunc<R, P>;
typealias IDifferentiableMutatingFunc<R, each P> = IMutatingFunc<R, P>;

// These three meet the interfaces above with the built-in operators. A vector or matrix is equal
// to another in all its components, and is ordered by its first.
interface __Compared : IComparable
{
    bool equals(This other) { return all(this == other); }
    bool lessThan(This other) { return bool(this < other); }
    bool lessThanOrEquals(This other) { return bool(this <= other); }
}

interface __Computed : __Compared, IArithmetic
{
    This add(This other) { return this + other; }
    This sub(This other) { return this - other; }
    This mul(This other) { return this * other; }
    This div(This other) { return this / other; }
    This mod(This other) { return this % other; }
    This neg() { return -this; }
}

interface __Masked : __Compared, ILogical
{
    This shl(int count) { return This(this << count); }
    This shr(int count) { return This(this >> count); }
    This bitAnd(This other) { return this & other; }
    This bitOr(This other) { return this | other; }
    This bitXor(This other) { return this ^ other; }
    This bitNot() { return ~this; }
    This and(This other) { return This(this && other); }
    This or(This other) { return This(this || other); }
    This not() { return This(!this); }
}

interface __Real : __Computed, IFloat
{
    float toFloat() { return float(this); }
    This scale<T : __BuiltinFloatingPointType>(T factor) { return this * This(factor); }
}

interface __BuiltinType : __Compared {}
interface __BuiltinArithmeticType : __BuiltinType, __Computed, IRangedValue {}
interface __BuiltinSignedArithmeticType : __BuiltinArithmeticType {}
interface __BuiltinRealType : __BuiltinSignedArithmeticType {}
interface __BuiltinLogicalType : __BuiltinType, __Masked {}

interface __BuiltinFloatingPointType : __BuiltinRealType, __Real
{
    static This getPi() { return This(3.14159265358979323846l); }
}

interface __BuiltinIntegerType : __BuiltinArithmeticType, __BuiltinLogicalType, IInteger
{
    int toInt() { return int(this); }
    int64_t toInt64() { return int64_t(this); }
    uint toUInt() { return uint(this); }
    uint64_t toUInt64() { return uint64_t(this); }
}

interface __BuiltinSignedIntegerType : __BuiltinIntegerType, __BuiltinSignedArithmeticType {}
interface __BuiltinUnsignedIntegerType : __BuiltinIntegerType {}

interface __EnumType : __Masked
{
    associatedtype __Tag : __BuiltinIntegerType;
}

#define RANGED(T, Kind, least, most) \
    extension T : Kind { static const T minValue = least; static const T maxValue = most; }

extension bool : __BuiltinLogicalType {}
RANGED(int8_t, __BuiltinSignedIntegerType, -128, 127)
RANGED(int16_t, __BuiltinSignedIntegerType, -32768, 32767)
RANGED(int, __BuiltinSignedIntegerType, -2147483648, 2147483647)
RANGED(int64_t, __BuiltinSignedIntegerType, -9223372036854775808, 9223372036854775807)
RANGED(uint8_t, __BuiltinUnsignedIntegerType, 0, 0xFF)
RANGED(uint16_t, __BuiltinUnsignedIntegerType, 0, 0xFFFF)
RANGED(uint, __BuiltinUnsignedIntegerType, 0, 0xFFFFFFFF)
RANGED(uint64_t, __BuiltinUnsignedIntegerType, 0, 0xFFFFFFFFFFFFFFFF)
RANGED(half, __BuiltinFloatingPointType, -65504.0h, 65504.0h)
RANGED(float, __BuiltinFloatingPointType, -3.40282347e38f, 3.40282347e38f)
RANGED(double, __BuiltinFloatingPointType, -1.7976931348623157e308l, 1.7976931348623157e308l)

#define SHAPED(Element, Whole) \
    extension<T : Element, let N : int> vector<T, N> : Whole {} \
    extension<T : Element, let R : int, let C : int> matrix<T, R, C> : Whole {}

SHAPED(IArithmetic, __Computed)
SHAPED(ILogical, __Masked)
SHAPED(IFloat, __Real)

extension<T : IDifferentiable, let N : int> Array<T, N> : IDifferentiable {}
extension<each T : IDifferentiable> Tuple<T> : IDifferentiable {}

// `[__arithmetic]` makes these the built-in operators in an instance for numbers, so that they fuse.
[__arithmetic] T operator+<T : IArithmetic>(T a, T b) { return a.add(b); }
[__arithmetic] T operator-<T : IArithmetic>(T a, T b) { return a.sub(b); }
[__arithmetic] T operator*<T : IArithmetic>(T a, T b) { return a.mul(b); }
T operator/<T : IArithmetic>(T a, T b) { return a.div(b); }
T operator%<T : IArithmetic>(T a, T b) { return a.mod(b); }
T operator-<T : IArithmetic>(T a) { return a.neg(); }
T operator+<T : IArithmetic>(T a) { return a; }

bool operator==<T : IComparable>(T a, T b) { return a.equals(b); }
bool operator!=<T : IComparable>(T a, T b) { return !a.equals(b); }
__generic<T : IComparable> bool operator<(T a, T b) { return a.lessThan(b); }
__generic<T : IComparable> bool operator>(T a, T b) { return b.lessThan(a); }
__generic<T : IComparable> bool operator<=(T a, T b) { return a.lessThanOrEquals(b); }
__generic<T : IComparable> bool operator>=(T a, T b) { return b.lessThanOrEquals(a); }

__generic<T : ILogical> T operator<<(T a, int count) { return a.shl(count); }
__generic<T : ILogical> T operator>>(T a, int count) { return a.shr(count); }
T operator&<T : ILogical>(T a, T b) { return a.bitAnd(b); }
T operator|<T : ILogical>(T a, T b) { return a.bitOr(b); }
T operator^<T : ILogical>(T a, T b) { return a.bitXor(b); }
T operator~<T : ILogical>(T a) { return a.bitNot(); }
T operator&&<T : ILogical>(T a, T b) { return a.and(b); }
T operator||<T : ILogical>(T a, T b) { return a.or(b); }
T operator!<T : ILogical>(T a) { return a.not(); }
