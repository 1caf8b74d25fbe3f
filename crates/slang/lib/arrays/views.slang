//! Arrays that only pick elements of others. They take no memory and no time of their own.

// Without one axis, along which it lies at some index.
NDArray<T, R - 1> __section<T, let R : int>(NDArray<T, R> a, int axis, __Size index) {
    if (__isChecking())
        __inBounds(index, __pick(__shape(a), axis));
    return __tabulate(__without(__shape(a), axis), (__Axes<R - 1> i) => __get(a, __inserted(i, axis, index)));
}

// The elements along one axis, at some indices of the others.
NDArray<T, 1> __line<T, let R : int>(NDArray<T, R> a, int axis, __Axes<R - 1> others) {
    return __tabulate(__axes(__pick(__shape(a), axis)), (__Axes<1> i) => __get(a, __inserted(others, axis, i.at[0])));
}

// Where a slice starts or ends, as in Python.
[ForceInline] __Size __sliceEnd(int64_t index, __Size size) {
    return __Size(index < 0 ? max(index + size, int64_t(0)) : min(index, int64_t(size)));
}

extension<T, let Rank : int> NDArray<T, Rank> {
    NDArray<T, Rank - 1> row(int i) { return __section(this, 0, i); }

    NDArray<T, Rank - 1> column(int j) { return __section(this, Rank - 1, j); }

    NDArray<T, Rank> slice(int64_t start, int64_t end, int step = 1) { return sliceAlong(0, start, end, step); }

    NDArray<T, Rank> sliceAlong(int axis, int64_t start, int64_t end, int step = 1) {
        if (step < 1)
            __fail("the step of a slice must be positive, not $", step);
        let a = this;
        let along = __axis(axis, Rank);
        let size = __pick(__shape(a), along);
        let first = __sliceEnd(start, size);
        let length = __UnsignedSize(max(__sliceEnd(end, size) - first, __Size(0)));
        let stride = __UnsignedSize(max(step, 1));
        let sizes = __with(__shape(a), along, __Size((length + stride - 1) / stride));
        return __tabulate(sizes, (__Axes<Rank> i) => __get(a, __with(i, along, first + __pick(i, along) * step)));
    }
}

[ForceInline] __Axes<R> __swapped<let R : int>(__Axes<R> axes, int x, int y) {
    return __with(__with(axes, x, __pick(axes, y)), y, __pick(axes, x));
}

// With two axes in each other's places: by default the last two.
NDArray<T, R> transpose<T, let R : int>(NDArray<T, R> a, int first = -2, int second = -1) {
    let x = __axis(first, R);
    let y = __axis(second, R);
    return __tabulate(__swapped(__shape(a), x, y), (__Axes<R> i) => __get(a, __swapped(i, x, y)));
}

NDArray<T, R> reverse<T, let R : int>(NDArray<T, R> a, int axis = 0) {
    let along = __axis(axis, R);
    let last = __pick(__shape(a), along) - 1;
    return __tabulate(__shape(a), (__Axes<R> i) => __get(a, __with(i, along, last - __pick(i, along))));
}

// With a new axis of size 1.
NDArray<T, R + 1> expandDims<T, let R : int>(NDArray<T, R> a, int axis) {
    let along = __axis(axis, R + 1);
    return __tabulate(__inserted(__shape(a), along, 1), (__Axes<R + 1> i) => __get(a, __without(i, along)));
}

NDArray<T, 1> flatten<T, let R : int>(NDArray<T, R> a) {
    let sizes = __shape(a);
    // The product is taken again as a size, from which the compiler sees that indices are in range.
    __toSize(a.count());
    __Size count = 1;
    [ForceUnroll] for (int k = 0; k < R; k++)
        count *= sizes.at[k];
    return __tabulate(__axes(count), (__Axes<1> i) => {
        var indices = sizes;
        var rest = __UnsignedSize(i.at[0]);
        [ForceUnroll] for (int k = R - 1; k > 0; k--) {
            indices.at[k] = __Size(rest % __UnsignedSize(sizes.at[k]));
            rest /= __UnsignedSize(sizes.at[k]);
        }
        if (R > 0)
            indices.at[0] = __Size(rest);
        return __get(a, indices);
    });
}

// One of the sizes may be -1, for whatever makes the counts agree.
NDArray<T, S> __reshaped<T, let R : int, let S : int>(NDArray<T, R> a, vector<int64_t, S> wanted) {
    int64_t known = 1;
    [ForceUnroll] for (int k = 0; k < S; k++)
        known *= wanted[k] == -1 ? 1 : wanted[k];
    __Axes<S> sizes = {};
    [ForceUnroll] for (int k = 0; k < S; k++)
        sizes.at[k] = __checkedSize(wanted[k] == -1 ? a.count() / max(known, int64_t(1)) : wanted[k]);
    let flat = flatten(a);
    let reshaped = __tabulate(sizes, (__Axes<S> i) => {
        var index = i.at[0];
        [ForceUnroll] for (int k = 1; k < S; k++)
            index = index * sizes.at[k] + i.at[k];
        return __get(flat, __axes(index));
    });
    if (reshaped.count() != a.count())
        __fail("an array of shape $ cannot take the shape $", a, reshaped);
    return reshaped;
}

NDArray<T, 1> reshape<T, let R : int>(NDArray<T, R> a, int64_t n) { return __reshaped(a, vector<int64_t, 1>(n)); }

NDArray<T, 2> reshape<T, let R : int>(NDArray<T, R> a, int64_t n, int64_t m) { return __reshaped(a, vector<int64_t, 2>(n, m)); }

NDArray<T, 3> reshape<T, let R : int>(NDArray<T, R> a, int64_t n, int64_t m, int64_t l) {
    return __reshaped(a, vector<int64_t, 3>(n, m, l));
}

NDArray<T, 4> reshape<T, let R : int>(NDArray<T, R> a, int64_t n, int64_t m, int64_t l, int64_t k) {
    return __reshaped(a, vector<int64_t, 4>(n, m, l, k));
}

NDArray<T, R> concat<T, let R : int>(NDArray<T, R> a, NDArray<T, R> b, int axis = 0) {
    let along = __axis(axis, R);
    [ForceUnroll] for (int k = 0; k < R; k++) {
        if (k != along && __shape(a).at[k] != __shape(b).at[k])
            __fail("the shapes $ and $ cannot be joined along axis $", a, b, axis);
    }
    let split = __pick(__shape(a), along);
    let sizes = __with(__shape(a), along, __checkedSize(int64_t(split) + __pick(__shape(b), along)));
    return __tabulate(sizes, (__Axes<R> i) => {
        let index = __pick(i, along);
        return index < split ? __get(a, i) : __get(b, __with(i, along, index - split));
    });
}

// The elements, or the rows, at some indices, whose axes take the place of the first.
NDArray<T, S + R - 1> gather<T, let R : int, let S : int, I : __BuiltinIntegerType>(NDArray<T, R> a, NDArray<I, S> indices) {
    __Axes<S + R - 1> sizes = {};
    [ForceUnroll] for (int k = 0; k < S; k++)
        sizes.at[k] = __shape(indices).at[k];
    [ForceUnroll] for (int k = 1; k < R; k++)
        sizes.at[S + k - 1] = __shape(a).at[k];
    return __tabulate(sizes, (__Axes<S + R - 1> i) => {
        let row = __place(indices, __run<S>(i, 0));
        return __checkedGet(a, __with(__run<R>(i, S - 1), 0, row));
    });
}

// Some axes in a row.
[ForceInline] __Axes<N> __run<let N : int, let R : int>(__Axes<R> axes, int first) {
    __Axes<N> run = {};
    [ForceUnroll] for (int k = 0; k < N; k++)
        run.at[k] = __pick(axes, first + k);
    return run;
}

// An element of an array of indices.
__Size __place<I : __BuiltinIntegerType, let R : int>(NDArray<I, R> indices, __Axes<R> at) {
    let index = __get(indices, at);
    if (sizeof(I) == 8)
        return __toIndex(int64_t(index));
    else
        return __Size(index);
}
