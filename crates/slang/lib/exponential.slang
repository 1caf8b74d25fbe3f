//! Exponentials, logarithms, powers and hyperbolic functions.
//!
//! Each polynomial is a minimax fit for the relative error of the function that uses it.

extension float
{
    static const __Split<float> __ln2 = { 0x1.62ep-1, 0x1.0bfbe8p-15 };
    static const __Split<float> __log2Of10 = { 0x1.a94p1, -0x1.61ed0cp-12 };
    static const __Split<float> __log10Of2 = { 0x1.344p-2, 0x1.3509f8p-18 };
    static const __Split<float> __log10OfE = { 0x1.bccp-2, -0x1.09d5b2p-15 };
}

extension double
{
    static const __Split<double> __ln2 = { 0x1.62e43p-1l, -0x1.05c610ca86c39p-29l };
    static const __Split<double> __log2Of10 = { 0x1.a934f08p1l, 0x1.79a3715fc9258p-27l };
    static const __Split<double> __log10Of2 = { 0x1.344135p-2l, 0x1.3ef3fde623e25p-31l };
    static const __Split<double> __log10OfE = { 0x1.bcb7b18p-2l, -0x1.6c8d78e6acaa4p-29l };
}

static const double __LN_2 = 0.6931471805599453l;
static const double __LOG2_E = 1.4426950408889634l;
static const double __SQRT_HALF = 0.7071067811865476l;

// `(e^r - 1 - r) / r^2` for `|r| <= ln(2) / 2`.
float __expTail(float r)
{
    const float terms[] = { 0.49999994, 0.16666521, 0.041668266, 0.008368676, 0.0013820743 };
    return __polynomial(r, terms);
}

double __expTail(double r)
{
    const double terms[] = {
        0.5000000000000011l, 0.16666666666666458l, 0.041666666666528414l, 0.008333333333473974l,
        0.001388888894384895l, 0.00019841269540243382l, 2.4801492989168546e-05l,
        2.755756248535495e-06l, 2.7630266238670365e-07l, 2.5006276229140833e-08l
    };
    return __polynomial(r, terms);
}

// `(ln(1 + f) - f) / f^2` for `sqrt(1/2) <= 1 + f <= sqrt(2)`.
float __logTail(float f)
{
    const float terms[] = {
        -0.4999999, 0.33333948, -0.25001785, 0.19962157, -0.1657003, 0.14916763, -0.14309868,
        0.087405376
    };
    return __polynomial(f, terms);
}

double __logTail(double f)
{
    const double terms[] = {
        -0.5l, 0.33333333333333454l, -0.2499999999999893l, 0.1999999999994582l,
        -0.16666666666912452l, 0.1428571429386952l, -0.12499999982199957l, 0.11111110514820276l,
        -0.10000000374465293l, 0.0909093353318776l, -0.0833334600807049l, 0.0769171421381684l,
        -0.07141995913801212l, 0.06675147088713146l, -0.06269841441129045l, 0.058178306723409616l,
        -0.05326581153817197l, 0.0541553564529814l, -0.0627529247182125l, 0.05698153709698547l,
        -0.024285223747542172l
    };
    return __polynomial(f, terms);
}

// `(sinh(x) - x) / x^3` of `z = x^2 <= 1`.
float __sinhTail(float z)
{
    const float terms[] = { 0.16666718, 0.008330223, 0.00020376634 };
    return __polynomial(z, terms);
}

double __sinhTail(double z)
{
    const double terms[] = {
        0.16666666666666669l, 0.008333333333332915l, 0.0001984126984158949l,
        2.7557319108295867e-06l, 2.5052130726003576e-08l, 1.6056681489740437e-10l,
        7.775914184647707e-13l
    };
    return __polynomial(z, terms);
}

T __expNearZero<T>(T r) { return (__expTail(r) * r + T(1)) * r + T(1); }

// Writes `x` as `n ln(2) + r`, and returns `r`.
T __reduceByLn2<T>(T x, out T n)
{
    n = round(x * T(__LOG2_E));
    T most = x - n * T.__ln2.high;
    return most - n * T.__ln2.low;
}

// `e^x 2^shift`.
T __exp<T>(T x, int shift)
{
    T n;
    T r = __reduceByLn2(__limit(x, T(T.__maxExponent)), n);
    return __scale(__expNearZero(r), shift == 0 ? n : n + T(shift));
}

T __exp2<T>(T x)
{
    T limited = __limit(x, T(1.5) * T(T.__maxExponent));
    T n = round(limited);
    return __scale(__expNearZero((limited - n) * T(__LN_2)), n);
}

// `2^(y factor)`. All but the last rounding are slight, so a result that a float can hold is exact.
T __exp2OfProduct<T>(T y, __Split<T> factor)
{
    T leading = __leading(y);
    T product = leading * factor.high;
    T lesser = (y - leading) * factor.high;
    lesser = y * factor.low + lesser;
    T limit = T(1.5) * T(T.__maxExponent);
    lesser = abs(y * factor.high) >= limit ? T(0) : lesser;
    product = __limit(product, limit);

    T n = round(product + lesser);
    T fraction = __leading((product - n) + lesser);
    T rest = ((product - n) - fraction) + lesser;
    T high = fraction * T.__ln2.high;
    T low = fraction * T.__ln2.low;
    low = rest * T(__LN_2) + low;
    T r = high + low;
    T sum = T(1) + high;
    low = low + ((T(1) - sum) + high);
    return __scale(sum + (r * r * __expTail(r) + low), n);
}

T __exp10<T>(T x) { return __exp2OfProduct(x, T.__log2Of10); }

// Writes `x` as `(1 + f) 2^exponent`, and returns `f`. Where the logarithm is not finite, the
// exponent is that logarithm.
T __reduceForLog<T>(T x, out T exponent)
{
    int whole;
    T f = __separate(x, T(__SQRT_HALF), whole) - T(1);
    T unusual = x == T(0) ? -T.__infinity : __nan<T>();
    exponent = x > T(0) ? T(whole) : unusual;
    exponent = x == T.__infinity ? x : exponent;
    return f;
}

T __logNearOne<T>(T f) { return f * f * __logTail(f) + f; }

T __log<T>(T x)
{
    T exponent;
    T near = __logNearOne(__reduceForLog(x, exponent));
    // A double holds too few digits of ln(2) to go without the rest.
    if (T is double)
        near = exponent * 0x1.abc9e3b39803fp-56l + near;
    return exponent * T(__LN_2) + near;
}

T __log2<T>(T x)
{
    T exponent;
    T near = __logNearOne(__reduceForLog(x, exponent));
    return near * T(__LOG2_E) + exponent;
}

// The extra steps make the logarithm of a power of ten exact.
T __log10<T>(T x)
{
    T exponent;
    T f = __reduceForLog(x, exponent);
    T leading = __leading(f);
    T rest = f * f * __logTail(f) + (f - leading);
    T low = leading * T.__log10OfE.low;
    low = rest * (T.__log10OfE.high + T.__log10OfE.low) + low;
    low = exponent * T.__log10Of2.low + low;
    return exponent * T.__log10Of2.high + (leading * T.__log10OfE.high + low);
}

T __log1p<T>(T x)
{
    T sum = T(1) + x;
    T lost = (x - (sum - T(1))) / sum;
    return __log(sum) + (sum < T.__infinity ? lost : T(0));
}

// `2 atanh(s + d) / ln(2)` as `head + tail`, where `d` is tiny, and `s` is short enough that the
// head is exact.
void __log2Series(float s, float d, out float head, out float tail)
{
    const float terms[] = { 0.9617967, 0.5770789, 0.4119217, 0.33661488 };
    float z = s * s;
    head = s * 0x1.716p1;
    tail = d * float(2 * __LOG2_E);
    tail = s * (z * __polynomial(z, terms) - 0x1.7135a8p-12) + tail;
}

void __log2Series(double s, double d, out double head, out double tail)
{
    const double terms[] = {
        0.5770780163556185l, 0.41219858309165763l, 0.32059890232664867l, 0.26230769626500444l,
        0.22198423078691423l, 0.19124953821642218l, 0.19043930663341338l
    };
    double z = s * s;
    double first = s * 0x1.7154768p1l;
    double second = s * z * 0x1.ec7p-1l;
    head = first + second;
    tail = (d * d * d * (1.0l / 3) + d) * (2 * __LOG2_E) + ((first - head) + second);
    double series = z * __polynomial(z, terms) + 0x1.3b87407fae94p-18l;
    tail = s * (z * series - 0x1.6a3e80f444178p-26l) + tail;
}

float __shorten(float s) { return __leading(s); }
double __shorten(double s) { return bit_cast<double>(__bits(s) & 0xFFFFFF0000000000ull); }

// For a positive, finite `x`. A power multiplies this error by as much as the largest exponent.
__Split<T> __preciseLog2<T>(T x)
{
    int whole;
    T f = __separate(x, T(__SQRT_HALF), whole) - T(1);
    // ln(1 + f) = 2 atanh(f / (2 + f)) = 2 atanh(s) + 2 atanh(d), by the addition theorem.
    T s = __shorten(f / (T(2) + f));
    T leading = __leading(f);
    T residue = (f - (s + s)) - s * leading;
    residue = residue - s * (f - leading);
    T d = residue / ((T(2) + f) - f * s);

    T head, tail;
    __log2Series(s, d, head, tail);
    T exponent = T(whole);
    __Split<T> result;
    result.high = __leading(exponent + head + tail);
    result.low = ((exponent - result.high) + head) + tail;
    return result;
}

// The special cases are those of C.
T __pow<T>(T x, T y)
{
    if (y == T(2))
        return x * x;
    T size = abs(x);
    T power = __exp2OfProduct(__limit(y, T(0x1p70)), __preciseLog2(size));
    if (!__isWithin(x, T.__minNormal, T.__infinity))
    {
        if (size == T(0) || size == T.__infinity)
            power = (size == T(0)) == (y < T(0)) ? T.__infinity : T(0);
        bool isWhole = floor(y) == y;
        T halved = y * T(0.5);
        if (isWhole && floor(halved) != halved)
            power = __flipSign(power, x);
        if (x != x || y != y || (x < T(0) && size < T.__infinity && !isWhole))
            power = __nan<T>();
        power = y == T(0) ? T(1) : power;
    }
    return x == T(1) ? T(1) : power;
}

T __sinh<T>(T x)
{
    T size = abs(x);
    T z = x * x;
    T growing = __exp(size, -1);
    T nearZero = size * z * __sinhTail(z) + size;
    return __flipSign(size < T(1) ? nearZero : growing - T(0.25) / growing, x);
}

T __cosh<T>(T x)
{
    T growing = __exp(abs(x), -1);
    return growing + T(0.25) / growing;
}

T __tanh<T>(T x)
{
    T size = abs(x);
    T n;
    T r = __reduceByLn2(T(2) * (T(20) < size ? T(20) : size), n);
    T power = bit_cast<T>(__bits(n + (T.__integerShift + T(T.__maxExponent))) << T.__fractionBits);
    T lessOne = (r * r * __expTail(r) + r) * power + (power - T(1));
    return __flipSign(lessOne / (lessOne + T(2)), x);
}

T __asinh<T>(T x)
{
    T size = abs(x);
    T square = size * size;
    bool isHuge = size > T(0x1p28);
    T logarithm = __log1p(isHuge ? size - T(1) : size + square / (T(1) + sqrt(T(1) + square)));
    return __flipSign(isHuge ? logarithm + T(__LN_2) : logarithm, x);
}

T __acosh<T>(T x)
{
    T t = x < T(1) ? __nan<T>() : x - T(1);
    bool isHuge = t > T(0x1p28);
    T logarithm = __log1p(isHuge ? t : t + sqrt(t * t + (t + t)));
    return isHuge ? logarithm + T(__LN_2) : logarithm;
}

T __atanh<T>(T x)
{
    T size = abs(x);
    T twice = size + size;
    T ratio = size > T(1) ? __nan<T>() : twice + twice * size / (T(1) - size);
    return __flipSign(T(0.5) * __log1p(ratio), x);
}
