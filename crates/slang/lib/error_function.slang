//! The error function and its complement. Each polynomial is a Chebyshev fit.

// `erf(x) / x - 1` for `z = x^2 <= 1`.
float __erfTail(float z)
{
    const float terms[] = {
        0.12837917, -0.37612626, 0.11283594, -0.026854211, 0.0051890872, -0.00080168643,
        7.875875e-05
    };
    return __polynomial(z, terms);
}

double __erfTail(double z)
{
    const double terms[] = {
        0.1283791670955126l, -0.3761263890318375l, 0.11283791670954879l, -0.026866170645076792l,
        0.0052239776248180145l, -0.000854832698083379l, 0.0001205533111164271l,
        -1.4925595266831182e-05l, 1.6461000484121368e-06l, -1.6350312701054695e-07l,
        1.4659775274047436e-08l, -1.1372848856791674e-09l, 5.957176147748911e-11l
    };
    return __polynomial(z, terms);
}

// `(1 + 2x) e^(x^2) erfc(x)` for `t = (x - 3) / (x + 3)` and `0 <= x <= 30`.
float __erfcScaled(float t)
{
    const float terms[] = {
        1.2530081, -0.13562095, -0.04756403, 0.12964097, -0.11925373, 0.06834221, -0.023850212,
        0.0024105313, 0.0020173332, -0.0005897823, -0.00017446183
    };
    return __polynomial(t, terms);
}

double __erfcScaled(double t)
{
    const double terms[] = {
        1.2530080582697296l, -0.13562110612458106l, -0.0475622943534532l, 0.12964515870274432l,
        -0.11927366341516389l, 0.06830802734460478l, -0.023770514921952347l, 0.002529391804869453l,
        0.001888690397175565l, -0.0007798321603043084l, -0.00010516004709469959l,
        0.00012509866821938984l, 4.950448501436827e-06l, -2.0097875202736632e-05l,
        -7.337673302179575e-07l, 3.4654625553103333e-06l, 3.5976571800224964e-07l,
        -6.04945508473125e-07l, -1.4287981925337868e-07l, 8.949953348202517e-08l,
        4.0225233993545814e-08l, -5.876084376400345e-09l, -6.182203297285147e-09l,
        -9.615040341520105e-10l
    };
    return __polynomial(t, terms);
}

T __erfc<T>(T x)
{
    T size = abs(__limit(x, T(30)));
    // The square of the leading digits is exact, and what it leaves out is small.
    T high = __leading(size);
    T rest = (high - size) * (high + size);
    T scaled = __erfcScaled((size - T(3)) / (size + T(3))) / (T(2) * size + T(1));
    T tail = exp(-high * high) * ((rest * rest * __expTail(rest) + rest) * scaled + scaled);
    return x < T(0) ? T(2) - tail : tail;
}

T __erf<T>(T x)
{
    return abs(x) < T(1) ? x * __erfTail(x * x) + x : __flipSign(T(1) - __erfc(abs(x)), x);
}
