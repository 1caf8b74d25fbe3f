//! Reductions, of a whole array or along one axis.

NDArray<U, R - 1> __along<T, U, let R : int, F : IFunc<U, NDArray<T, 1>>>(NDArray<T, R> a, int axis, F f) {
    let along = __axis(axis, R);
    return __tabulate(__without(__shape(a), along), (__Axes<R - 1> i) => f(__line(a, along, i)));
}

__Maybe<T> __some<T>(T value) { return { true, value }; }

__Maybe<T> __nothing<T>() {
    __Maybe<T> nothing = {};
    return nothing;
}

__Maybe<T> __combined<T, F : IFunc<T, T, T>>(__Maybe<T> x, __Maybe<T> y, F combine) {
    if (x.has && y.has)
        return __some<T>(combine(x.value, y.value));
    return x.has ? x : y;
}

T __after<T, F : IFunc<T, T, T>>(T start, __Maybe<T> rest, F combine) {
    return __combined(__some(start), rest, combine).value;
}

// `combine` must be associative. It need not commute, and `start` need not be neutral.
T reduce<T, let R : int, F : IFunc<T, T, T>>(NDArray<T, R> a, T start, F combine) {
    let flat = flatten(a);
    let all = __reduceInOrder(__shape(flat), __nothing<T>(), (__Axes<1> i) => __some(__get(flat, i)),
        (__Maybe<T> x, __Maybe<T> y) => __combined(x, y, combine));
    return __after(start, all, combine);
}

NDArray<T, R - 1> reduce<T, let R : int, F : IFunc<T, T, T>>(NDArray<T, R> a, int axis, T start, F combine) {
    return __along(a, axis, (NDArray<T, 1> line) => reduce(line, start, combine));
}

T __exactly<T, let R : int, F>(NDArray<T, R> a, T neutral, F combine) {
    let flat = flatten(a);
    return __reduceExactly(__shape(flat), neutral, (__Axes<1> i) => __get(flat, i), combine);
}

T __arithmetically<T, let R : int, F>(NDArray<T, R> a, T neutral, F combine) {
    let flat = flatten(a);
    if (T is __BuiltinIntegerType)
        return __exactly(flat, neutral, combine);
    else
        return __reduceRounding(__shape(flat), neutral, (__Axes<1> i) => __get(flat, i), combine);
}

T sum<T, let R : int>(NDArray<T, R> a) {
    static_assert(!(T is bool), "`sum` does not take `bool`s: use `countTrue`");
    if (T is half)
        return half(sum(astype<float>(a)));
    else
        return __arithmetically(a, T(0), (T x, T y) => x + y);
}

T product<T, let R : int>(NDArray<T, R> a) { return __arithmetically(a, T(1), (T x, T y) => x * y); }

T mean<T, let R : int>(NDArray<T, R> a) {
    static_assert(!(T is __BuiltinIntegerType), "`mean` does not take integers: convert the array first, with `astype<float>`");
    if (T is half)
        return half(mean(astype<float>(a)));
    else
        return sum(a) / T(a.count());
}

bool any<let R : int>(NDArray<bool, R> a) { return __exactly(a, false, (bool x, bool y) => x | y); }

bool all<let R : int>(NDArray<bool, R> a) { return __exactly(a, true, (bool x, bool y) => x & y); }

int countTrue<let R : int>(NDArray<bool, R> a) { return __toInt(sum(astype<__Size>(a))); }

// What no value is above, or below.
T __greatest<T : __BuiltinArithmeticType>(T like) {
    if (T is __BuiltinFloatingPointType)
        return T(1) / T(0);
    else
        return T.maxValue;
}

T __least<T : __BuiltinArithmeticType>(T like) {
    if (T is __BuiltinFloatingPointType)
        return T(-1) / T(0);
    else
        return T.minValue;
}

vector<T, N> __greatest<T : __BuiltinArithmeticType, let N : int>(vector<T, N> like) { return __greatest(T(0)); }

vector<T, N> __least<T : __BuiltinArithmeticType, let N : int>(vector<T, N> like) { return __least(T(0)); }

// As in NumPy, a NaN wins. Adding zero settles which of two zeros it was.
T min<T, let R : int>(NDArray<T, R> a) {
    return __exactly(a, __greatest(T(0)), (T x, T y) => select(y != y, y, select(y < x, y, x))) + T(0);
}

T max<T, let R : int>(NDArray<T, R> a) {
    return __exactly(a, __least(T(0)), (T x, T y) => select(y != y, y, select(y > x, y, x))) + T(0);
}

// The flat index of the first element that no other beats, or of the first NaN. -1 if there is none.
int __best<T, let R : int, F : IFunc<bool, T, T>>(NDArray<T, R> a, T worst, F beats) {
    let flat = flatten(a);
    let none = __Sent<T>(-1, worst);
    let best = __reduceExactly(__shape(flat), none, (__Axes<1> i) => __Sent<T>(i.at[0], __get(flat, i)), (__Sent<T> x, __Sent<T> y) => {
        let isEarlier = __UnsignedSize(y.place) < __UnsignedSize(x.place);
        let wins = beats(y.value, x.value) | y.value != y.value & x.value == x.value;
        let loses = beats(x.value, y.value) | x.value != x.value & y.value == y.value;
        return wins | !loses & isEarlier ? y : x;
    });
    return __toInt(best.place);
}

int argmin<T : __BuiltinArithmeticType, let R : int>(NDArray<T, R> a) { return __best(a, __greatest(T(0)), (T x, T y) => x < y); }

int argmax<T : __BuiltinArithmeticType, let R : int>(NDArray<T, R> a) { return __best(a, __least(T(0)), (T x, T y) => x > y); }

#define __ALONG(name, whole, Result) \
    NDArray<Result, R - 1> name<T, let R : int>(NDArray<T, R> a, int axis) { \
        return __along(a, axis, (NDArray<T, 1> line) => whole(line)); \
    }

__ALONG(sum, sum, T)
__ALONG(product, product, T)
__ALONG(mean, mean, T)
__ALONG(any, any, bool)
__ALONG(all, all, bool)
__ALONG(countTrue, countTrue, int)
__ALONG(argmin, argmin, int)
__ALONG(argmax, argmax, int)
// `min(a, 0)` is the lesser of each element and zero.
__ALONG(minAlong, min, T)
__ALONG(maxAlong, max, T)
