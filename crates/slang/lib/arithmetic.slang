//! Signs, rounding, bounds and interpolation, element by element.

[__op("fabs")] T __fabs<T>(T x);

[__elementwise] T abs<T : __BuiltinArithmeticType>(T x)
{
    if (T is __BuiltinFloatingPointType)
        return __fabs(x);
    else if (T is __BuiltinSignedIntegerType)
        return max(x, T(-x));
    else
        return x;
}

[__elementwise] [__op("fabs")] T fabs<T : __BuiltinFloatingPointType>(T x);
[__elementwise] int sign<T : __BuiltinArithmeticType>(T x) { return int(x > T(0)) - int(x < T(0)); }

[__elementwise] T copysign<T : __BuiltinFloatingPointType>(T size, T sign)
{
    return __flipSign(__fabs(size), sign);
}

[__elementwise] bool isnan<T : __BuiltinFloatingPointType>(T x) { return x != x; }
[__elementwise] bool isinf<T : __BuiltinFloatingPointType>(T x) { return __fabs(x) == T(1.#INF); }
[__elementwise] bool isfinite<T : __BuiltinFloatingPointType>(T x) { return __fabs(x) < T(1.#INF); }

[__elementwise] bool isnormal<T : __BuiltinFloatingPointType>(T x)
{
    return isfinite(x) && (__bits(x) & __bits(T(1.#INF))) != 0;
}

[__elementwise] [__op("floor")] T floor<T : __BuiltinFloatingPointType>(T x);
[__elementwise] [__op("ceil")] T ceil<T : __BuiltinFloatingPointType>(T x);
[__elementwise] [__op("trunc")] T trunc<T : __BuiltinFloatingPointType>(T x);
[__elementwise] [__op("round")] T round<T : __BuiltinFloatingPointType>(T x);
[__elementwise] [__op("round")] T rint<T : __BuiltinFloatingPointType>(T x);
[__elementwise] T frac<T : __BuiltinFloatingPointType>(T x) { return x - floor(x); }
[__elementwise] T fract<T : __BuiltinFloatingPointType>(T x) { return x - floor(x); }

[__elementwise] T modf<T : __BuiltinFloatingPointType>(T x, out T whole)
{
    whole = trunc(x);
    return copysign(x == whole ? T(0) : x - whole, x);
}

// Of a number and NaN, `min` and `max` give the number.
[__elementwise] [__op("smin", "umin", "fmin")] T min<T : __BuiltinArithmeticType>(T x, T y);
[__elementwise] [__op("smax", "umax", "fmax")] T max<T : __BuiltinArithmeticType>(T x, T y);
[__elementwise] [__op("fmin")] T fmin<T : __BuiltinFloatingPointType>(T x, T y);
[__elementwise] [__op("fmax")] T fmax<T : __BuiltinFloatingPointType>(T x, T y);

T min<T : IComparable>(T x, T y)
{
    if (T is __BuiltinArithmeticType)
        return min(x, y);
    else
        return x < y ? x : y;
}

T max<T : IComparable>(T x, T y)
{
    if (T is __BuiltinArithmeticType)
        return max(x, y);
    else
        return y < x ? x : y;
}

[__elementwise] T min3<T : __BuiltinArithmeticType>(T x, T y, T z) { return min(min(x, y), z); }
[__elementwise] T max3<T : __BuiltinArithmeticType>(T x, T y, T z) { return max(max(x, y), z); }
[__elementwise] T fmin3<T : __BuiltinFloatingPointType>(T x, T y, T z) { return min3(x, y, z); }
[__elementwise] T fmax3<T : __BuiltinFloatingPointType>(T x, T y, T z) { return max3(x, y, z); }

[__elementwise] T median3<T : __BuiltinArithmeticType>(T x, T y, T z)
{
    return max(min(x, y), min(max(x, y), z));
}

[__elementwise] T fmedian3<T : __BuiltinFloatingPointType>(T x, T y, T z)
{
    return median3(x, y, z);
}

[__elementwise] T clamp<T : __BuiltinArithmeticType>(T x, T low, T high)
{
    return min(max(x, low), high);
}

[__elementwise] T saturate<T : __BuiltinFloatingPointType>(T x) { return min(max(x, T(0)), T(1)); }
[__elementwise] T fdim<T : __BuiltinFloatingPointType>(T x, T y) { return x <= y ? T(0) : x - y; }

[__elementwise] [__op("muladd")] T fma<T : __BuiltinFloatingPointType>(T a, T b, T c);
[__elementwise] T mad<T : __BuiltinArithmeticType>(T a, T b, T c) { return a * b + c; }
[__elementwise] T rcp<T : __BuiltinFloatingPointType>(T x) { return T(1) / x; }
[__elementwise] T divide<T : __BuiltinFloatingPointType>(T x, T y) { return x / y; }

[__elementwise] T degrees<T : __BuiltinFloatingPointType>(T x) { return x * T(180 / __PI); }
[__elementwise] T radians<T : __BuiltinFloatingPointType>(T x) { return x * T(__PI / 180); }

[__elementwise] T lerp<T : __BuiltinFloatingPointType>(T x, T y, T s) { return (y - x) * s + x; }

[__elementwise] T step<T : __BuiltinFloatingPointType>(T edge, T x)
{
    return x < edge ? T(0) : T(1);
}

[__elementwise] T smoothstep<T : __BuiltinFloatingPointType>(T low, T high, T x)
{
    T t = saturate((x - low) / (high - low));
    return t * t * (T(3) - T(2) * t);
}

// Unlike `&&` and `||`, these evaluate both sides.
[__elementwise] [__op("and")] bool and(bool x, bool y);
[__elementwise] [__op("or")] bool or(bool x, bool y);
