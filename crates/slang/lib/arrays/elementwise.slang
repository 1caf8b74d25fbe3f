//! Functions of each element, and of the elements of arrays that broadcast as in NumPy.

NDArray<U, R> map<T, U, let R : int, F : IFunc<U, T>>(NDArray<T, R> a, F f) {
    return __tabulate(__shape(a), (__Axes<R> i) => f(__get(a, i)));
}

// An array's sizes, with ones before them.
__Axes<M> __padded<let M : int, T, let R : int>(NDArray<T, R> a) {
    __Axes<M> sizes = {};
    [ForceUnroll] for (int k = 0; k < M - R; k++)
        sizes.at[k] = 1;
    [ForceUnroll] for (int k = 0; k < R; k++)
        sizes.at[M - R + k] = __shape(a).at[k];
    return sizes;
}

T __stretched<T, let R : int, let M : int>(NDArray<T, R> a, __Axes<M> indices) {
    var own = __shape(a);
    [ForceUnroll] for (int k = 0; k < R; k++)
        own.at[k] = __stretch(indices.at[M - R + k], own.at[k]);
    return __get(a, own);
}

#define __MOST(R, S) (R > S ? R : S)

NDArray<V, __MOST(R, S)> map<T, U, V, let R : int, let S : int, F : IFunc<V, T, U>>(NDArray<T, R> a, NDArray<U, S> b, F f) {
    var sizes = __padded<(R > S ? R : S)>(a);
    let others = __padded<(R > S ? R : S)>(b);
    var fits = true;
    [ForceUnroll] for (int k = 0; k < (R > S ? R : S); k++) {
        fits &= sizes.at[k] == others.at[k] | sizes.at[k] == 1 | others.at[k] == 1;
        sizes.at[k] = __broadcast(sizes.at[k], others.at[k]);
    }
    if (!fits)
        __fail("the shapes $ and $ do not match", a, b);
    return __tabulate(sizes, (__Axes<(R > S ? R : S)> i) => f(__stretched(a, i), __stretched(b, i)));
}

NDArray<Tuple<T, U>, __MOST(R, S)> zip<T, U, let R : int, let S : int>(NDArray<T, R> a, NDArray<U, S> b) {
    return map(a, b, (T x, U y) => makeTuple(x, y));
}

NDArray<W, __MOST(__MOST(R, S), Q)> map<T, U, V, W, let R : int, let S : int, let Q : int, F : IFunc<W, T, U, V>>(
    NDArray<T, R> a, NDArray<U, S> b, NDArray<V, Q> c, F f) {
    return map(zip(a, b), c, (Tuple<T, U> pair, V z) => f(pair._0, pair._1, z));
}

NDArray<U, R> astype<U, T, let R : int>(NDArray<T, R> a) { return map(a, (T x) => U(x)); }

// Beside an array, a number takes the type of its elements, as in NumPy.
T __number<T, N>(N number) {
    static_assert(!(T is __BuiltinLogicalType && N is __BuiltinFloatingPointType),
        "these elements cannot hold a float: convert the array first, with `astype<float>`");
    if (T is __BuiltinIntegerType && sizeof(T) < sizeof(N)) {
        if (N(T(number)) != number)
            __fail("these elements cannot hold $: convert the array first, with `astype`", int64_t(number));
    }
    return T(number);
}

// Each of these takes the name, the type of an element of the result, and an expression of x, y, z.
#define __OF_ONE(name, Result, value) \
    NDArray<Result, R> name<T, let R : int>(NDArray<T, R> a) { return map(a, (T x) => Result(value)); }

#define __OF_TWO(name, Result, value) \
    NDArray<Result, __MOST(R, S)> name<T, let R : int, let S : int>(NDArray<T, R> a, NDArray<T, S> b) { \
        return map(a, b, (T x, T y) => Result(value)); \
    } \
    NDArray<Result, R> name<T, let R : int>(NDArray<T, R> a, T y) { return map(a, (T x) => Result(value)); } \
    NDArray<Result, R> name<T, let R : int>(T x, NDArray<T, R> b) { return map(b, (T y) => Result(value)); } \
    NDArray<Result, R> name<T, let R : int, N : __BuiltinArithmeticType>(NDArray<T, R> a, N number) { \
        let y = __number<T>(number); \
        return map(a, (T x) => Result(value)); \
    } \
    NDArray<Result, R> name<T, let R : int, N : __BuiltinArithmeticType>(N number, NDArray<T, R> b) { \
        let x = __number<T>(number); \
        return map(b, (T y) => Result(value)); \
    }

// The first operand has the element type `First`.
#define __OF_THREE(name, First, value) \
    NDArray<T, __MOST(__MOST(R, S), Q)> name<T, let R : int, let S : int, let Q : int>( \
        NDArray<First, R> a, NDArray<T, S> b, NDArray<T, Q> c) { \
        return map(a, b, c, (First x, T y, T z) => value); \
    } \
    NDArray<T, __MOST(R, S)> name<T, let R : int, let S : int>(NDArray<First, R> a, NDArray<T, S> b, T z) { \
        return map(a, b, (First x, T y) => value); \
    } \
    NDArray<T, __MOST(R, S)> name<T, let R : int, let S : int>(NDArray<First, R> a, T y, NDArray<T, S> c) { \
        return map(a, c, (First x, T z) => value); \
    } \
    NDArray<T, R> name<T, let R : int>(NDArray<First, R> a, T y, T z) { return map(a, (First x) => value); } \
    NDArray<T, __MOST(R, S)> name<T, let R : int, let S : int>(First x, NDArray<T, R> b, NDArray<T, S> c) { \
        return map(b, c, (T y, T z) => value); \
    } \
    NDArray<T, R> name<T, let R : int>(First x, NDArray<T, R> b, T z) { return map(b, (T y) => value); } \
    NDArray<T, R> name<T, let R : int>(First x, T y, NDArray<T, R> c) { return map(c, (T z) => value); }

#define __INTRINSIC(name) __OF_ONE(name, T, name(x))
#define __TEST(name) __OF_ONE(name, bool, name(x))
#define __ARITHMETIC(symbol) __OF_TWO(operator symbol, T, x symbol y)
#define __COMPARISON(symbol) __OF_TWO(operator symbol, bool, x symbol y)

__OF_ONE(operator-, T, -x)
__OF_ONE(operator~, T, ~x)
__OF_ONE(operator!, bool, !x)
__ARITHMETIC(+) __ARITHMETIC(-) __ARITHMETIC(*) __ARITHMETIC(/) __ARITHMETIC(%)
__ARITHMETIC(&) __ARITHMETIC(|) __ARITHMETIC(^) __ARITHMETIC(<<) __ARITHMETIC(>>)
__COMPARISON(==) __COMPARISON(!=) __COMPARISON(<) __COMPARISON(<=) __COMPARISON(>) __COMPARISON(>=)
__COMPARISON(&&) __COMPARISON(||)

__INTRINSIC(abs) __INTRINSIC(sign) __INTRINSIC(saturate) __INTRINSIC(frac) __INTRINSIC(rcp)
__INTRINSIC(floor) __INTRINSIC(ceil) __INTRINSIC(trunc) __INTRINSIC(round)
__INTRINSIC(sqrt) __INTRINSIC(rsqrt) __INTRINSIC(degrees) __INTRINSIC(radians)
__INTRINSIC(exp) __INTRINSIC(exp2) __INTRINSIC(exp10) __INTRINSIC(log) __INTRINSIC(log2) __INTRINSIC(log10)
__INTRINSIC(sin) __INTRINSIC(cos) __INTRINSIC(tan) __INTRINSIC(asin) __INTRINSIC(acos) __INTRINSIC(atan)
__INTRINSIC(sinh) __INTRINSIC(cosh) __INTRINSIC(tanh) __INTRINSIC(asinh) __INTRINSIC(acosh) __INTRINSIC(atanh)
__INTRINSIC(countbits) __INTRINSIC(reversebits) __INTRINSIC(normalize)
__TEST(isnan) __TEST(isinf) __TEST(isfinite)

__OF_TWO(min, T, min(x, y))
__OF_TWO(max, T, max(x, y))
__OF_TWO(pow, T, pow(x, y))
__OF_TWO(atan2, T, atan2(x, y))
__OF_TWO(fmod, T, fmod(x, y))
__OF_TWO(step, T, step(x, y))
__OF_THREE(clamp, T, clamp(x, y, z))
__OF_THREE(lerp, T, lerp(x, y, z))
__OF_THREE(smoothstep, T, smoothstep(x, y, z))
__OF_THREE(mad, T, mad(x, y, z))
__OF_THREE(select, bool, x ? y : z)
