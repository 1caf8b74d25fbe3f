//! Stable sorts along the last axis. Each works on all the rows laid end to end.

// An array that some threads fill, each by `__put`.
NDArray<T, 1> __assembled<T, F>(__Size count, __Size threads, F fill) {
    return __scatter(count, __axes(threads), (__Axes<1> i) => {
        fill(i.at[0]);
        __Sent<T> nothing = {};
        nothing.place = -1;
        return nothing;
    });
}

// Rows that are each cut into pieces, with a thread for each piece.
struct __Pieces {
    __UnsignedSize width;
    __UnsignedSize length;

    [ForceInline] __UnsignedSize perRow() { return max((width + length - 1) / length, __UnsignedSize(1)); }
    [ForceInline] __Size within(__Size count) { return __Size(__UnsignedSize(count) / max(width, __UnsignedSize(1)) * perRow()); }
    [ForceInline] __UnsignedSize row(__Size piece) { return __UnsignedSize(piece) / perRow(); }
    [ForceInline] __UnsignedSize number(__Size piece) { return __UnsignedSize(piece) % perRow(); }
    [ForceInline] __Size first(__Size piece) { return __Size(row(piece) * width + number(piece) * length); }
    [ForceInline] __Size end(__Size piece) { return __Size(row(piece) * width + min((number(piece) + 1) * length, width)); }
}

// Merges sorted runs in pairs. A thread finds by halving where its piece of a merge starts.
NDArray<T, 1> __merged<T, F : IFunc<bool, T, T>>(NDArray<T, 1> runs, __UnsignedSize width, __UnsignedSize run, F less) {
    let count = __shape(runs).at[0];
    let pieces = __Pieces(width, 2 * min(run, __UnsignedSize(__isOnCpu() ? 512 : 8)));
    return __assembled<T>(count, pieces.within(count), (__Size piece) => {
        let start = pieces.row(piece) * width;
        let offset = pieces.number(piece) * pieces.length & ~(2 * run - 1);
        let middle = __Size(start + min(offset + run, width));
        let end = middle + __Size(min(run, start + width - __UnsignedSize(middle)));
        let first = pieces.first(piece);
        // Of the elements that come before the piece, those of the first run end somewhere in here.
        var left = max(__Size(start + offset), first - (end - middle));
        var high = min(first, middle);
        while (left < high) {
            let guess = left + (high - left >> 1);
            if (less(__get(runs, __axes(middle + (first - guess) - 1)), __get(runs, __axes(guess))))
                high = guess;
            else
                left = guess + 1;
        }
        for (var place = first; place < pieces.end(piece); place++) {
            let right = middle + (place - left);
            let x = __get(runs, __axes(left));
            let y = __get(runs, __axes(right));
            let isLeft = left < middle & right < end ? !less(y, x) : left < middle;
            __put(place, isLeft ? x : y);
            left += __Size(isLeft);
        }
    });
}

NDArray<T, R> sort<T, let R : int, F : IFunc<bool, T, T>>(NDArray<T, R> a, F less) {
    let width = __UnsignedSize(__shape(a).at[R - 1]);
    var sorted = flatten(a);
    for (var run = __UnsignedSize(1); run < width; run *= 2)
        sorted = __merged(sorted, width, run, less);
    return __storedAs<T>(sorted, __shape(a));
}

// For short rows: an element's place is the number of those that go before it.
NDArray<T, 1> __byRank<T, K, F : IFunc<K, T>>(NDArray<T, 1> a, __UnsignedSize width, F key) {
    let count = __shape(a).at[0];
    let sizes = __axes(__Size(__UnsignedSize(count) / max(width, __UnsignedSize(1))), __Size(width));
    let keys = __storedAs<K>(map(a, key), sizes);
    let places = __storedAs<__Size>(__tabulate(sizes, (__Axes<2> i) => {
        let own = __get(keys, i);
        var place = i.at[0] * sizes.at[1];
        for (var j = __UnsignedSize(0); j < width; j++) {
            let other = __get(keys, __axes(i.at[0], __Size(j)));
            place += __Size(other < own | other == own & __Size(j) < i.at[1]);
        }
        return place;
    }), __axes(count));
    return __scatter(count, __axes(count), (__Axes<1> i) => __Sent<T>(__get(places, i), __get(a, i)));
}

// A counting sort by one byte. Counts are in order of row, byte and piece, so their sums are places.
NDArray<T, 1> __byByte<T, F : IFunc<uint, T>>(NDArray<T, 1> a, __UnsignedSize width, F byteOf) {
    let count = __shape(a).at[0];
    let pieces = __Pieces(width, __isOnCpu() ? max(__UnsignedSize(count) / 128, __UnsignedSize(16384)) : __UnsignedSize(1024));
    let threads = pieces.within(count);
    let counts = __assembled<__Size>(256 * threads, threads, (__Size piece) => {
        __Size tally[256] = {};
        for (var at = pieces.first(piece); at < pieces.end(piece); at++)
            tally[byteOf(__get(a, __axes(at))) & 255]++;
        [loop] for (uint value = 0; value < 256; value++)
            __put(__counter(pieces, piece, value), tally[value]);
    });
    let sums = cumsum(counts);
    return __assembled<T>(count, threads, (__Size piece) => {
        __Size next[256] = {};
        [loop] for (uint value = 0; value < 256; value++)
            next[value] = __get(sums, __axes(__counter(pieces, piece, value) - 1));
        for (var at = pieces.first(piece); at < pieces.end(piece); at++) {
            let element = __get(a, __axes(at));
            __put(next[byteOf(element) & 255]++, element);
        }
    });
}

[ForceInline] __Size __counter(__Pieces pieces, __Size piece, uint value) {
    return __Size((pieces.row(piece) * 256 + value) * pieces.perRow() + pieces.number(piece));
}

// By an unsigned key, from its lowest byte to its highest. Bytes in which no keys differ are skipped.
NDArray<T, R> __sortedBy<T, K, let R : int, F : IFunc<K, T>>(NDArray<T, R> a, F key) {
    let width = __UnsignedSize(__shape(a).at[R - 1]);
    var sorted = stored(flatten(a));
    if (width <= 256)
        sorted = __byRank(sorted, width, key);
    else {
        let first = key(__get(sorted, __axes(0)));
        let differing = __exactly(map(sorted, (T x) => key(x) ^ first), K(0), (K x, K y) => x | y);
        [loop] for (var shift = K(0); shift < K(8 * sizeof(K)); shift += K(8)) {
            let low = shift;
            if ((differing >> low & K(255)) != K(0))
                sorted = __byByte(sorted, width, (T x) => uint(key(x) >> low));
        }
    }
    return __storedAs<T>(sorted, __shape(a));
}

// A number's code is an unsigned integer that sorts as it does, with NaNs last.
#define __FLOAT_CODE(Float, Signed, Unsigned, fraction) \
    [ForceInline] Signed __flipped(Signed bits) { return bits ^ bits >> Signed(8 * sizeof(Signed) - 1) & Signed.maxValue; } \
    [ForceInline] Unsigned __code(Float x) { return Unsigned(__flipped(bit_cast<Signed>(x)) ^ Signed.minValue) - fraction; } \
    [ForceInline] Float __decoded(Unsigned code, Float like) { return bit_cast<Float>(__flipped(Signed(code + fraction) ^ Signed.minValue)); }
__FLOAT_CODE(float, int, uint, 0x7fffffu)
__FLOAT_CODE(double, int64_t, uint64_t, 0xfffffffffffffull)

[ForceInline] uint __code(half x) { return __code(float(x)); }
[ForceInline] half __decoded(uint code, half like) { return half(__decoded(code, float(like))); }

#define __INTEGER_CODE(Integer, Unsigned) \
    [ForceInline] Unsigned __code(Integer x) { return Unsigned(x) - Unsigned(Integer.minValue); } \
    [ForceInline] Integer __decoded(Unsigned code, Integer like) { return Integer(code + Unsigned(Integer.minValue)); }
__INTEGER_CODE(int8_t, uint)
__INTEGER_CODE(uint8_t, uint)
__INTEGER_CODE(int16_t, uint)
__INTEGER_CODE(uint16_t, uint)
__INTEGER_CODE(int, uint)
__INTEGER_CODE(uint, uint)
__INTEGER_CODE(int64_t, uint64_t)
__INTEGER_CODE(uint64_t, uint64_t)

NDArray<T, R> __sortedByCode<T, K, let R : int>(NDArray<K, R> codes) {
    return map(__sortedBy(codes, (K code) => code), (K code) => __decoded(code, T(0)));
}

NDArray<T, R> sort<T : __BuiltinArithmeticType, let R : int>(NDArray<T, R> a) {
    return __sortedByCode<T>(map(a, (T x) => __code(x)));
}

struct __Numbered<K> {
    K key;
    int number;
}

// All NaNs have one key, as do both zeros.
[ForceInline] __Numbered<K> __numbered<K>(K code, bool isNaN, int number) { return { isNaN ? K.maxValue : code, number }; }

NDArray<int, R> __numbersByKey<K, let R : int>(NDArray<__Numbered<K>, R> a) {
    return map(__sortedBy(a, (__Numbered<K> x) => x.key), (__Numbered<K> x) => x.number);
}

// The indices that would sort it.
NDArray<int, R> argsort<T : __BuiltinArithmeticType, let R : int>(NDArray<T, R> a) {
    __toInt(__shape(a).at[R - 1]);
    return __numbersByKey(__tabulate(__shape(a), (__Axes<R> i) => {
        let x = __get(a, i);
        return __numbered(__code(x == T(0) ? T(0) : x), x != x, int(i.at[R - 1]));
    }));
}
