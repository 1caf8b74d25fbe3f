//! The elementary functions, for `half`, `float` and `double` in every shape.

[__elementwise] [__op("sqrt")] T sqrt<T : __BuiltinFloatingPointType>(T x);
[__elementwise] T rsqrt<T : __BuiltinFloatingPointType>(T x) { return T(__rsqrt(__widen(x))); }

[__elementwise] T exp<T : __BuiltinFloatingPointType>(T x) { return T(__exp(__widen(x), 0)); }
[__elementwise] T exp2<T : __BuiltinFloatingPointType>(T x) { return T(__exp2(__widen(x))); }
[__elementwise] T exp10<T : __BuiltinFloatingPointType>(T x) { return T(__exp10(__widen(x))); }
[__elementwise] T log<T : __BuiltinFloatingPointType>(T x) { return T(__log(__widen(x))); }
[__elementwise] T log2<T : __BuiltinFloatingPointType>(T x) { return T(__log2(__widen(x))); }
[__elementwise] T log10<T : __BuiltinFloatingPointType>(T x) { return T(__log10(__widen(x))); }

[__elementwise] T pow<T : __BuiltinFloatingPointType>(T x, T y)
{
    return T(__pow(__widen(x), __widen(y)));
}

// `pow` for a base that is not negative.
[__elementwise] T powr<T : __BuiltinFloatingPointType>(T x, T y)
{
    return x < T(0) ? __nan<T>() : pow(abs(x), y);
}

[__elementwise] T sin<T : __BuiltinFloatingPointType>(T x) { return T(__sin(__widen(x))); }
[__elementwise] T cos<T : __BuiltinFloatingPointType>(T x) { return T(__cos(__widen(x))); }
[__elementwise] T tan<T : __BuiltinFloatingPointType>(T x) { return T(__tan(__widen(x))); }
[__elementwise] T sinpi<T : __BuiltinFloatingPointType>(T x) { return T(__sinpi(__widen(x))); }
[__elementwise] T cospi<T : __BuiltinFloatingPointType>(T x) { return T(__cospi(__widen(x))); }
[__elementwise] T tanpi<T : __BuiltinFloatingPointType>(T x) { return T(__tanpi(__widen(x))); }

[__elementwise] void sincos<T : __BuiltinFloatingPointType>(T x, out T sine, out T cosine)
{
    let wide = __widen(x);
    let angle = __reduce(abs(wide));
    sine = T(__flipSign(__sinOf(angle, 0), wide));
    cosine = T(__sinOf(angle, 1));
}

[__elementwise] T asin<T : __BuiltinFloatingPointType>(T x) { return T(__asin(__widen(x))); }
[__elementwise] T acos<T : __BuiltinFloatingPointType>(T x) { return T(__acos(__widen(x))); }
[__elementwise] T atan<T : __BuiltinFloatingPointType>(T x) { return T(__atan(__widen(x))); }

[__elementwise] T atan2<T : __BuiltinFloatingPointType>(T y, T x)
{
    return T(__atan2(__widen(y), __widen(x)));
}

[__elementwise] T sinh<T : __BuiltinFloatingPointType>(T x) { return T(__sinh(__widen(x))); }
[__elementwise] T cosh<T : __BuiltinFloatingPointType>(T x) { return T(__cosh(__widen(x))); }
[__elementwise] T tanh<T : __BuiltinFloatingPointType>(T x) { return T(__tanh(__widen(x))); }
[__elementwise] T asinh<T : __BuiltinFloatingPointType>(T x) { return T(__asinh(__widen(x))); }
[__elementwise] T acosh<T : __BuiltinFloatingPointType>(T x) { return T(__acosh(__widen(x))); }
[__elementwise] T atanh<T : __BuiltinFloatingPointType>(T x) { return T(__atanh(__widen(x))); }

[__elementwise] T fmod<T : __BuiltinFloatingPointType>(T x, T y)
{
    return T(__fmod(__widen(x), __widen(y)));
}

[__elementwise] T frexp<T : __BuiltinFloatingPointType>(T x, out int exponent)
{
    return T(__frexp(__widen(x), exponent));
}

[__elementwise] T ldexp<T : __BuiltinFloatingPointType>(T x, T exponent)
{
    return T(__widen(x) * __exp2(__widen(exponent)));
}

[__elementwise] T ldexp<T : __BuiltinFloatingPointType, E : __BuiltinIntegerType>(T x, E exponent)
{
    return T(__ldexp(__widen(x), float(exponent)));
}

[__elementwise] T nextafter<T : __BuiltinFloatingPointType>(T x, T y) { return __nextafter(x, y); }
