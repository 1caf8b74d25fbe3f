//! Operations in which an element's place depends on others: scans, filters and scatters.

NDArray<T, R> __scanAlong<T, let R : int, F>(NDArray<T, R> a, int axis, T neutral, F combine) {
    if (__axis(axis, R) == R - 1)
        return __scanAcross(__shape(a), neutral, (__Axes<R> i) => __get(a, i), combine);
    let turned = transpose(a, 0, axis);
    return transpose(__scanDown(__shape(turned), neutral, (__Axes<R> i) => __get(turned, i), combine), 0, axis);
}

// Element `i` combines `start` and the elements up to and including `i`.
NDArray<T, R> scan<T, let R : int, F : IFunc<T, T, T>>(NDArray<T, R> a, int axis, T start, F combine) {
    let prefixes = __scanAlong(map(a, (T x) => __some(x)), axis, __nothing<T>(),
        (__Maybe<T> x, __Maybe<T> y) => __combined(x, y, combine));
    return map(prefixes, (__Maybe<T> prefix) => T(combine(start, prefix.value)));
}

NDArray<T, 1> scan<T, F : IFunc<T, T, T>>(NDArray<T, 1> a, T start, F combine) { return scan(a, 0, start, combine); }

NDArray<T, R> cumsum<T, let R : int>(NDArray<T, R> a, int axis = 0) { return __scanAlong(a, axis, T(0), (T x, T y) => x + y); }

void __requireRows<T, U, let R : int>(NDArray<T, 1> keys, NDArray<U, R> values) {
    if (__shape(keys).at[0] != __shape(values).at[0])
        __fail("the shapes $ and $ do not match", keys, values);
}

// The elements, or the rows, where the mask is true, in their order.
NDArray<T, R> filter<T, let R : int>(NDArray<T, R> a, NDArray<bool, 1> mask) {
    __requireRows(mask, a);
    let counts = cumsum(astype<__Size>(mask));
    let rows = __shape(mask).at[0];
    return __scatter(__get(counts, __axes(rows - 1)), __with(__shape(a), 0, rows), (__Axes<R> i) => {
        let before = __get(counts, __axes(i.at[0] - 1));
        return __Sent<T>(__get(counts, __axes(i.at[0])) == before ? -1 : before, __get(a, i));
    });
}

NDArray<T, 1> filter<T, F : IFunc<bool, T>>(NDArray<T, 1> a, F keep) { return filter(a, map(a, (T x) => bool(keep(x)))); }

// Combines, in order, the elements or the rows that have each index. Others are left out.
NDArray<T, R> __binned<T, let R : int, I : __BuiltinIntegerType, F>(
    __Size bins, NDArray<I, 1> indices, NDArray<T, R> values, T neutral, F combine) {
    __requireRows(indices, values);
    let send = (__Axes<R> i) => __Sent<T>(__place(indices, __axes(i.at[0])), __get(values, i));
    return __accumulate(bins, __shape(values), neutral, send, combine);
}

NDArray<T, R> histogram<T, let R : int, I : __BuiltinIntegerType>(int64_t bins, NDArray<I, 1> indices, NDArray<T, R> weights) {
    return __binned(__checkedSize(bins), indices, weights, T(0), (T x, T y) => x + y);
}

NDArray<int, 1> histogram<I : __BuiltinIntegerType>(int64_t bins, NDArray<I, 1> indices) {
    return histogram(bins, indices, __filled(__shape(indices), 1));
}

// `into`, with each value combined into the element at its index.
NDArray<T, 1> scatter<T, I : __BuiltinIntegerType, F : IFunc<T, T, T>>(
    NDArray<T, 1> into, NDArray<I, 1> indices, NDArray<T, 1> values, F combine) {
    let sent = __binned(__shape(into).at[0], indices, map(values, (T x) => __some(x)), __nothing<T>(),
        (__Maybe<T> x, __Maybe<T> y) => __combined(x, y, combine));
    return __tabulate(__shape(into), (__Axes<1> i) => __after(__get(into, i), __get(sent, i), combine));
}

// `into`, with each value at its index. Of values with one index, the last wins.
NDArray<T, 1> scatter<T, I : __BuiltinIntegerType>(NDArray<T, 1> into, NDArray<I, 1> indices, NDArray<T, 1> values) {
    let numbers = __tabulate(__shape(values), (__Axes<1> i) => i.at[0]);
    let last = __binned(__shape(into).at[0], indices, numbers, __Size(-1), (__Size x, __Size y) => max(x, y));
    return __tabulate(__shape(into), (__Axes<1> i) => {
        let winner = __get(last, i);
        return winner < 0 ? __get(into, i) : __get(values, __axes(winner));
    });
}
