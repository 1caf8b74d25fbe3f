//! `NDArray`, the few operations that the compiler knows, and the ways to make an array.

// A size or an index for each axis.
struct __Axes<let R : int> {
    __Size at[R];
}

// A value for one place along the first axis.
struct __Sent<T> {
    __Size place;
    T value;
}

// Gives any operator a neutral value: the one that has nothing.
struct __Maybe<T> {
    bool has;
    T value;
}

[__array("tabulate")] NDArray<T, R> __tabulate<T, let R : int, F : IFunc<T, __Axes<R>>>(__Axes<R> sizes, F map);
[__array("reduce.associative")] T __reduceInOrder<T, F, G>(__Axes<1> size, T neutral, F map, G combine);
[__array("reduce.commutative")] T __reduceRounding<T, F, G>(__Axes<1> size, T neutral, F map, G combine);
[__array("reduce.exact")] T __reduceExactly<T, F, G>(__Axes<1> size, T neutral, F map, G combine);
[__array("scan.first")] NDArray<T, R> __scanDown<T, let R : int, F, G>(__Axes<R> sizes, T neutral, F map, G combine);
[__array("scan.last")] NDArray<T, R> __scanAcross<T, let R : int, F, G>(__Axes<R> sizes, T neutral, F map, G combine);
[__array("accumulate")] NDArray<T, R> __accumulate<T, let R : int, F, G>(__Size bins, __Axes<R> sizes, T neutral, F send, G combine);
[__array("scatter")] NDArray<T, R> __scatter<T, let R : int, F : IFunc<__Sent<T>, __Axes<R>>>(__Size bins, __Axes<R> sizes, F send);
// In the lambda of a `__scatter`: sends one more element.
[__op("put")] void __put<T>(__Size place, T value);
[__array("index")] T __get<T, let R : int>(NDArray<T, R> a, __Axes<R> indices);
[__array("shape")] __Axes<R> __shape<T, let R : int>(NDArray<T, R> a);
// The bytes of an array, as other elements of as many bytes in all. Only host code can change their size.
[__array("store")] NDArray<U, S> __storedAs<U, T, let R : int, let S : int>(NDArray<T, R> a, __Axes<S> sizes);
// Each `$` stands for the next argument: a number, or the shape of an array.
[__array("fail")] void __fail<each A>(String text, expand each A arguments);
[__array("too_wide")] void __tooWide<each A>(String text, expand each A arguments);
[__op("broadcast")] __Size __broadcast(__Size a, __Size b);
[__op("stretch")] __Size __stretch(__Size index, __Size size);
[__op("in_bounds")] bool __inBounds(__Size index, __Size size);
[__op("on_device.cpu")] bool __isOnCpu();
[__op("on_host")] bool __isOnHost();

// The same array, computed once and kept in memory.
NDArray<T, R> stored<T, let R : int>(NDArray<T, R> a) { return __storedAs<T>(a, __shape(a)); }

[ForceInline] __Axes<1> __axes(__Size i) { return { { i } }; }
[ForceInline] __Axes<2> __axes(__Size i, __Size j) { return { { i, j } }; }
[ForceInline] __Axes<3> __axes(__Size i, __Size j, __Size k) { return { { i, j, k } }; }
[ForceInline] __Axes<4> __axes(__Size i, __Size j, __Size k, __Size l) { return { { i, j, k, l } }; }

[ForceInline] __Size __pick<let R : int>(__Axes<R> axes, int axis) {
    __Size picked = axes.at[0];
    [ForceUnroll] for (int k = 1; k < R; k++)
        picked = k == axis ? axes.at[k] : picked;
    return picked;
}

[ForceInline] __Axes<R> __with<let R : int>(__Axes<R> axes, int axis, __Size value) {
    __Axes<R> changed = axes;
    [ForceUnroll] for (int k = 0; k < R; k++)
        changed.at[k] = k == axis ? value : axes.at[k];
    return changed;
}

[ForceInline] __Axes<R - 1> __without<let R : int>(__Axes<R> axes, int axis) {
    __Axes<R - 1> rest = {};
    [ForceUnroll] for (int k = 0; k < R - 1; k++)
        rest.at[k] = k < axis ? axes.at[k] : axes.at[k + 1];
    return rest;
}

[ForceInline] __Axes<R + 1> __inserted<let R : int>(__Axes<R> axes, int axis, __Size value) {
    __Axes<R + 1> more = {};
    more.at[R] = value;
    [ForceUnroll] for (int k = R - 1; k >= 0; k--) {
        more.at[k] = k < axis ? axes.at[k] : value;
        more.at[k + 1] = k < axis ? more.at[k + 1] : axes.at[k];
    }
    return more;
}

// An axis of an array of some rank, which counts from the end if it is negative.
[ForceInline] int __axis(int axis, int rank) {
    if (axis < -rank || axis >= rank)
        __fail("an array of rank $ has no axis $", rank, axis);
    return axis < 0 ? axis + rank : axis;
}

// A size that the user asks for.
[ForceInline] __Size __checkedSize(int64_t wanted) {
    let size = wanted < int.minValue ? __Size(-1) : __toSize(wanted);
    if (size < 0)
        __fail("an array cannot have the size $", wanted);
    return max(size, __Size(0));
}

// The same, for a function that takes its indices as `I`.
[ForceInline] __Size __countedSize<I : __BuiltinIntegerType>(int64_t wanted) {
    if (sizeof(I) < 8) {
        if (wanted > int64_t(I.maxValue) + 1)
            __fail("the index type of this function cannot count to $", wanted);
    }
    return __checkedSize(wanted);
}

T __checkedGet<T, let R : int>(NDArray<T, R> a, __Axes<R> indices) {
    __check(a, indices);
    return __get(a, indices);
}

void __check<T, let R : int>(NDArray<T, R> a, __Axes<R> indices) {
    if (__isChecking()) {
        [ForceUnroll] for (int k = 0; k < R; k++)
            __inBounds(indices.at[k], __shape(a).at[k]);
    }
}

NDArray<T, R> __updated<T, let R : int>(NDArray<T, R> a, __Axes<R> indices, T value) {
    __check(a, indices);
    return __tabulate(__shape(a), (__Axes<R> i) => {
        var isIt = true;
        [ForceUnroll] for (int k = 0; k < R; k++)
            isIt = isIt && i.at[k] == indices.at[k];
        return isIt ? value : __get(a, i);
    });
}

struct NDArray<T, let Rank : int> {
    int size(int axis = 0) { return __toInt(__pick(__shape(this), __axis(axis, Rank))); }

    int64_t size64(int axis = 0) { return __pick(__shape(this), __axis(axis, Rank)); }

    // How many elements there are in all.
    int64_t count() {
        int64_t product = 1;
        [ForceUnroll] for (int k = 0; k < Rank; k++)
            product *= __shape(this).at[k];
        return product;
    }
}

#define __SUBSCRIPT(parameters, indices) \
    __subscript parameters -> T { \
        get { return __checkedGet(this, __axes indices); } \
        set { this = __updated(this, __axes indices, newValue); } \
    }

extension<T> NDArray<T, 1> {
    __SUBSCRIPT((int i), (i))
    __SUBSCRIPT((uint i), (__Size(i)))
    __SUBSCRIPT((int64_t i), (__toIndex(i)))
}
extension<T> NDArray<T, 2> { __SUBSCRIPT((int i, int j), (i, j)) }
extension<T> NDArray<T, 3> { __SUBSCRIPT((int i, int j, int k), (i, j, k)) }
extension<T> NDArray<T, 4> { __SUBSCRIPT((int i, int j, int k, int l), (i, j, k, l)) }

NDArray<T, 1> tabulate<T, I : __BuiltinIntegerType, F : IFunc<T, I>>(int64_t n, F f) {
    return __tabulate(__axes(__countedSize<I>(n)), (__Axes<1> i) => f(I(i.at[0])));
}

NDArray<T, 2> tabulate<T, I : __BuiltinIntegerType, F : IFunc<T, I, I>>(int64_t n, int64_t m, F f) {
    let sizes = __axes(__countedSize<I>(n), __countedSize<I>(m));
    return __tabulate(sizes, (__Axes<2> i) => f(I(i.at[0]), I(i.at[1])));
}

NDArray<T, 3> tabulate<T, I : __BuiltinIntegerType, F : IFunc<T, I, I, I>>(int64_t n, int64_t m, int64_t l, F f) {
    let sizes = __axes(__countedSize<I>(n), __countedSize<I>(m), __countedSize<I>(l));
    return __tabulate(sizes, (__Axes<3> i) => f(I(i.at[0]), I(i.at[1]), I(i.at[2])));
}

NDArray<T, 4> tabulate<T, I : __BuiltinIntegerType, F : IFunc<T, I, I, I, I>>(int64_t n, int64_t m, int64_t l, int64_t k, F f) {
    let sizes = __axes(__countedSize<I>(n), __countedSize<I>(m), __countedSize<I>(l), __countedSize<I>(k));
    return __tabulate(sizes, (__Axes<4> i) => f(I(i.at[0]), I(i.at[1]), I(i.at[2]), I(i.at[3])));
}

NDArray<T, R> __filled<T, let R : int>(__Axes<R> sizes, T value) { return __tabulate(sizes, (__Axes<R> i) => value); }

NDArray<T, 1> full<T>(int64_t n, T value) { return __filled(__axes(__checkedSize(n)), value); }

NDArray<T, 2> full<T>(int64_t n, int64_t m, T value) { return __filled(__axes(__checkedSize(n), __checkedSize(m)), value); }

NDArray<T, 3> full<T>(int64_t n, int64_t m, int64_t l, T value) {
    return __filled(__axes(__checkedSize(n), __checkedSize(m), __checkedSize(l)), value);
}

NDArray<T, 4> full<T>(int64_t n, int64_t m, int64_t l, int64_t k, T value) {
    return __filled(__axes(__checkedSize(n), __checkedSize(m), __checkedSize(l), __checkedSize(k)), value);
}

NDArray<int, 1> iota(int64_t n) { return tabulate(n, (int i) => i); }

// `n` numbers at equal steps, with both ends among them.
NDArray<T, 1> linspace<T : __BuiltinFloatingPointType>(T first, T last, int n) {
    let step = (last - first) / T(max(n - 1, 1));
    return tabulate(n, (int i) => i > 0 && i == n - 1 ? last : first + T(i) * step);
}

NDArray<T, 1> asArray<T, let N : int>(T values[N]) { return tabulate(N, (int i) => values[i]); }

#define __BUFFER_AS_ARRAY(Buffer) \
    NDArray<T, 1> asArray<T>(Buffer<T> buffer) { \
        uint count, stride; \
        buffer.GetDimensions(count, stride); \
        return tabulate(count, (uint i) => buffer[i]); \
    }
__BUFFER_AS_ARRAY(StructuredBuffer)
__BUFFER_AS_ARRAY(RWStructuredBuffer)
