//! Sines, cosines, tangents and their inverses.
//!
//! Each polynomial is a minimax fit for the relative error of the function that uses it.

static const double __PI = 3.141592653589793l;

extension float
{
    static const __Split<float> __quarterTurn = { 0x1.922p0, -0x1.2aeef4p-18 };
}

extension double
{
    static const __Split<double> __quarterTurn = { 0x1.921fb58p0l, -0x1.dde973dcb3b3ap-27l };
}

// `quarters pi/2 + rest`, with `|rest| <= pi/4`. Only the last two bits of `quarters` matter.
struct __Angle<T>
{
    T quarters;
    T rest;
}

// `(sin(r) - r) / r^3` of `z = r^2`, for `|r| <= pi/4`.
float __sinTail(float z)
{
    const float terms[] = { -0.16666655, 0.008332187, -0.00019517887 };
    return __polynomial(z, terms);
}

double __sinTail(double z)
{
    const double terms[] = {
        -0.1666666666666663l, 0.008333333333321868l, -0.00019841269829395486l,
        2.755731355513445e-06l, -2.5050737463879234e-08l, 1.589563421888162e-10l
    };
    return __polynomial(z, terms);
}

// `(cos(r) - 1) / r^2` of `z = r^2`, for `|r| <= pi/4`.
float __cosTail(float z)
{
    const float terms[] = { -0.5, 0.041666646, -0.001388731, 2.4432327e-05 };
    return __polynomial(z, terms);
}

double __cosTail(double z)
{
    const double terms[] = {
        -0.5l, 0.041666666666666595l, -0.0013888888888873292l, 2.480158728894929e-05l,
        -2.7557314197093776e-07l, 2.0875702178945087e-09l, -1.1358561048776876e-11l
    };
    return __polynomial(z, terms);
}

// `(atan(x) - x) / x^3` of `z = x^2 <= 1`.
float __atanTail(float z)
{
    const float terms[] = {
        -0.33333153, 0.19993769, -0.14211024, 0.10665893, -0.075519934, 0.043209426, -0.01636652,
        0.0029203598
    };
    return __polynomial(z, terms);
}

double __atanTail(double z)
{
    const double terms[] = {
        -0.3333333333333307l, 0.1999999999995175l, -0.14285714282588163l, 0.11111111007343712l,
        -0.09090907007817939l, 0.07692279889021857l, -0.0666640442344478l, 0.0588052980543041l,
        -0.05253526760980881l, 0.04722348284371956l, -0.042192433910387274l, 0.03664315711732389l,
        -0.02990574485273003l, 0.021987076982428723l, -0.01390257818411539l, 0.00719788506820038l,
        -0.0028856085745239722l, 0.000831558935398711l, -0.00015221093886397084l,
        1.3229975168737268e-05l
    };
    return __polynomial(z, terms);
}

// `(asin(x) - x) / x^3` of `z = x^2 <= 1/4`.
float __asinTail(float z)
{
    const float terms[] = { 0.16666754, 0.07495252, 0.04547604, 0.024152093, 0.042211797 };
    return __polynomial(z, terms);
}

double __asinTail(double z)
{
    const double terms[] = {
        0.16666666666665383l, 0.07500000000342935l, 0.044642856823556565l, 0.030381959328595016l,
        0.022371753580811095l, 0.017359770307577637l, 0.013884605829608508l, 0.012173234009719189l,
        0.006511037876159107l, 0.01957342834809455l, -0.016293361192695904l, 0.031958499875412216l
    };
    return __polynomial(z, terms);
}

// The 32 bits of 2/pi that follow the first `skipped` after its point. Up to 64 zeros come before.
uint __bitsOfTwoOverPi(int skipped)
{
    static const uint words[] = {
        0x00000000, 0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599,
        0x3C439041, 0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C,
        0xFE1DEB1C, 0xB129A73E, 0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639,
        0x835339F4, 0x9C845F8B, 0xBDF9283B, 0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F,
        0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D, 0x7527BAC7, 0xEBE5F17B, 0x3D0739F7,
        0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB
    };
    int word = (skipped >> 5) + 2;
    int shift = skipped & 31;
    return (words[word] << shift) | (words[word + 1] >> 1 >> (31 - shift));
}

uint64_t __longBitsOfTwoOverPi(int skipped)
{
    return (uint64_t(__bitsOfTwoOverPi(skipped)) << 32) | __bitsOfTwoOverPi(skipped + 32);
}

// The upper 64 bits of a product.
uint64_t __mulHigh(uint64_t a, uint64_t b)
{
    const uint64_t mask = 0xFFFFFFFFull;
    uint64_t middle = (a >> 32) * (b & mask) + (((a & mask) * (b & mask)) >> 32);
    uint64_t other = (a & mask) * (b >> 32) + (middle & mask);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
}

// `turn / 2^64` of a turn, which is `high + low` quarter turns past the nearest whole one.
__Angle<T> __angleOfTurn<T>(uint64_t turn, T high, T low)
{
    T lesser = high * T.__quarterTurn.low;
    __Angle<T> angle;
    angle.quarters = T(int((turn + (1ull << 61)) >> 62));
    angle.rest = high * T.__quarterTurn.high + (low * T(__PI / 2) + lesser);
    return angle;
}

// Payne and Hanek's reduction: the fraction of a turn is the integer significand times those bits
// of 2/pi that are neither whole turns nor negligible at this exponent.
__Angle<float> __reduceHuge(float x)
{
    uint64_t significand = (__bits(x) & 0x7FFFFF) | 0x800000;
    int skipped = __signedExponent(__bits(x)) - 152;
    uint64_t turn = significand * __longBitsOfTwoOverPi(skipped)
        + ((significand * __bitsOfTwoOverPi(skipped + 64)) >> 32);
    int rest = int(turn >> 30);
    float high = __leading(float(rest));
    float low = float(int(turn) & 0x3FFFFFFF) * 0x1p-30 + float(rest - int(high));
    return __angleOfTurn(turn, high * 0x1p-32, low * 0x1p-32);
}

__Angle<double> __reduceHuge(double x)
{
    uint64_t significand = (__bits(x) & 0xFFFFFFFFFFFFFull) | (1ull << 52);
    int skipped = __signedExponent(__bits(x)) - 1077;
    uint64_t middle = __longBitsOfTwoOverPi(skipped + 64);
    uint64_t last = __mulHigh(significand, __longBitsOfTwoOverPi(skipped + 128));
    uint64_t finer = significand * middle + last;
    uint64_t turn = significand * __longBitsOfTwoOverPi(skipped) + __mulHigh(significand, middle)
        + uint64_t(finer < last);
    int64_t rest = int64_t((turn << 2) | (finer >> 62));
    double high = __leading(double(rest));
    double low = double(finer & 0x3FFFFFFFFFFFFFFFull) * 0x1p-62l + double(rest - int64_t(high));
    return __angleOfTurn(turn, high * 0x1p-64l, low * 0x1p-64l);
}

// `x - n pi/2`, in parts short enough that their products with `n` are exact.
float __subtractQuarters(float x, float n)
{
    x = x - n * 0x1.92p0;
    x = x - n * 0x1.fb4p-12;
    x = x - n * 0x1.444p-24;
    return x - n * 0x1.68c234p-39;
}

double __subtractQuarters(double x, double n)
{
    x = x - n * 0x1.921fb544p0l;
    x = x - n * 0x1.0b4611a8p-34l;
    x = x + n * 0x1.d9cceba4p-66l;
    return x - n * 0x1.b839a252049c1p-104l;
}

[__rare]
__Angle<T> __reduceHugeOrInfinite<T>(T x)
{
    __Angle<T> angle = __reduceHuge(x);
    angle.rest = x < T.__infinity ? angle.rest : __nan<T>();
    return angle;
}

// Of an angle in radians that is not negative.
__Angle<T> __reduce<T>(T x)
{
    __Angle<T> angle;
    angle.quarters = round(x * T(2 / __PI));
    angle.rest = __subtractQuarters(x, angle.quarters);
    if (x > T(sizeof(T) == 4 ? 12800 : 6500000))
        angle = __reduceHugeOrInfinite(x);
    return angle;
}

// Of an angle in half turns.
__Angle<T> __reduceHalfTurns<T>(T x)
{
    T small = x - T(2) * round(x * T(0.5));
    __Angle<T> angle;
    angle.quarters = round(small + small);
    angle.rest = (small - angle.quarters * T(0.5)) * T(__PI);
    return angle;
}

// The sine of the angle that is `further` quarter turns on.
T __sinOf<T>(__Angle<T> angle, int further)
{
    T r = angle.rest;
    T z = r * r;
    let quarters = __bits(angle.quarters + (T.__integerShift + T(further)));
    T sine = r * z * __sinTail(z) + r;
    T cosine = z * __cosTail(z) + T(1);
    T halfTurn = bit_cast<T>(quarters << (8 * sizeof(T) - 2));
    return __flipSign((quarters & 1) == 0 ? sine : cosine, halfTurn);
}

T __tanOf<T>(__Angle<T> angle) { return __sinOf(angle, 0) / __sinOf(angle, 1); }

T __sin<T>(T x) { return __flipSign(__sinOf(__reduce(abs(x)), 0), x); }
T __cos<T>(T x) { return __sinOf(__reduce(abs(x)), 1); }
T __tan<T>(T x) { return __flipSign(__tanOf(__reduce(abs(x))), x); }

// Adding zero turns -0 into +0, which leaves every zero with the sign that C gives it.
T __sinpi<T>(T x) { return __flipSign(__sinOf(__reduceHalfTurns(abs(x)), 0) + T(0), x); }
T __cospi<T>(T x) { return __sinOf(__reduceHalfTurns(x), 1) + T(0); }
T __tanpi<T>(T x) { return __sinpi(x) / __cospi(x); }

// `quarters pi/2 - x`.
T __fromQuarters<T>(int quarters, T x)
{
    T lost = T(sizeof(T) == 4 ? -0x1.777a5cp-25l : 0x1.1a62633145c07p-54l);
    return T(quarters) * T(__PI / 2) + (T(quarters) * lost - x);
}

T __atanNearZero<T>(T x)
{
    T z = x * x;
    return x * z * __atanTail(z) + x;
}

T __atan<T>(T x)
{
    T size = abs(x);
    T angle = __atanNearZero(size > T(1) ? T(1) / size : size);
    return __flipSign(size > T(1) ? __fromQuarters(1, angle) : angle, x);
}

T __atan2<T>(T y, T x)
{
    T rise = abs(y);
    T run = abs(x);
    bool isSteep = rise > run;
    T slope = (isSteep ? run : rise) / (isSteep ? rise : run);
    // Two zeros or two infinities have no quotient.
    slope = rise != run ? slope : rise == T(0) ? T(0) : T(1);
    T angle = __atanNearZero(slope);
    angle = isSteep ? __fromQuarters(1, angle) : angle;
    return __flipSign(__hasSignBit(x) ? __fromQuarters(2, angle) : angle, y);
}

// `asin(size)` up to 1/2, and `acos(size)` above, by the half angle.
T __asinOrAcos<T>(T size)
{
    bool isSmall = size <= T(0.5);
    T z = isSmall ? size * size : T(0.5) - T(0.5) * size;
    T root = sqrt(z);
    T x = isSmall ? size : root + root;
    return x * z * __asinTail(z) + x;
}

T __asin<T>(T x)
{
    T angle = __asinOrAcos(abs(x));
    return __flipSign(abs(x) <= T(0.5) ? angle : __fromQuarters(1, angle), x);
}

T __acos<T>(T x)
{
    T angle = __asinOrAcos(abs(x));
    T outer = x < T(0) ? __fromQuarters(2, angle) : angle;
    return abs(x) <= T(0.5) ? __fromQuarters(1, __flipSign(angle, x)) : outer;
}
