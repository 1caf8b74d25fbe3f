//! The formats of floats, and the exact steps from which the math functions are built.
//!
//! Each function is written once for `float` and `double`, with no estimate from the hardware. Its
//! error holds whether or not `a * b + c` is fused. A `half` is computed as a `float`.

extension float
{
    static const int __fractionBits = 23;
    static const int __maxExponent = 127;
    static const float __minNormal = 0x1p-126;
    static const float __infinity = 1.#INF;
    // Adding this puts a small integer in the low bits.
    static const float __integerShift = 0x1.8p23;
    static const uint __leadingMask = 0xFFFFF000;
}

extension double
{
    static const int __fractionBits = 52;
    static const int __maxExponent = 1023;
    static const double __minNormal = 0x1p-1022l;
    static const double __infinity = 1.#INFl;
    static const double __integerShift = 0x1.8p52l;
    static const uint64_t __leadingMask = 0xFFFFFFFFF8000000ull;
}

// A number with about one and a half times the usual precision. The product of two `high` parts
// is exact.
struct __Split<T>
{
    T high;
    T low;
}

float __widen(half x) { return float(x); }
float __widen(float x) { return x; }
double __widen(double x) { return x; }

[__op("bitcast")] uint16_t __bits(half x);
[__op("bitcast")] uint __bits(float x);
[__op("bitcast")] uint64_t __bits(double x);

T __nan<T>() { return T(bit_cast<float>(0x7FC00000)); }

// The value without the later half of its digits.
T __leading<T>(T x) { return bit_cast<T>(__bits(x) & T.__leadingMask); }

// `x`, negated if the sign bit of `by` is set.
T __flipSign<T>(T x, T by) { return bit_cast<T>(__bits(x) ^ (__bits(by) & __bits(T(-0.0)))); }

bool __hasSignBit<T>(T x) { return (__bits(x) & __bits(T(-0.0))) != 0; }

// Whether `low <= x < high`, for positive bounds, in one comparison.
bool __isWithin<T>(T x, T low, T high)
{
    return __bits(x) - __bits(low) < __bits(high) - __bits(low);
}

// `x` brought within `-limit` to `limit`. Unlike `clamp`, this keeps NaN.
T __limit<T>(T x, T limit)
{
    T below = limit < x ? limit : x;
    return -limit > below ? -limit : below;
}

// `terms[0] + terms[1] x + terms[2] x^2 + ...`
T __polynomial<T, let N : int>(T x, T terms[N])
{
    T sum = terms[N - 1];
    [ForceUnroll]
    for (int i = 1; i < N; i++)
        sum = sum * x + terms[N - 1 - i];
    return sum;
}

// `x 2^n` for an `x` near 1, and a whole `n` of up to twice the largest exponent, less 2.
[__op("scale")] float __scale(float x, float n);
[__op("scale")] double __scale(double x, double n);

int __signedExponent(uint bits) { return int(bits) >> 23; }
int __signedExponent(uint64_t bits) { return int(bits >> 32) >> 20; }

// Writes a positive, finite `x` as `m 2^exponent` with `least <= m < 2 least`, and returns `m`.
T __separate<T>(T x, T least, out int exponent)
{
    var offset = __bits(x) - __bits(least);
    if (x < T.__minNormal)
        offset = __bits(x * T(0x1p64)) - __bits(least) - (__bits(T(0x1p64)) - __bits(T(1)));
    exponent = __signedExponent(offset);
    return bit_cast<T>((offset & (__bits(T.__minNormal) - 1)) + __bits(least));
}

T __frexp<T>(T x, out int exponent)
{
    T size = abs(x);
    T fraction = __separate(size, T(0.5), exponent);
    bool isOrdinary = size > T(0) && size < T.__infinity;
    exponent = isOrdinary ? exponent : 0;
    return isOrdinary ? __flipSign(fraction, x) : x;
}

T __ldexp<T>(T x, float power)
{
    int exponent;
    T fraction = __frexp(x, exponent);
    return __scale(fraction, __limit(T(exponent) + T(power), T(2 * T.__maxExponent - 4)));
}

// Long division, in digits short enough that every step is exact. Most quotients have one digit.
T __fmod<T>(T x, T y)
{
    T divisor = abs(y);
    T rest = abs(x) < T.__infinity && divisor > T(0) ? abs(x) : __nan<T>();
    int exponent;
    T step = __separate(divisor, T(1), exponent) / T(1 << (T.__fractionBits / 2 - 1));
    while (rest >= divisor)
    {
        T shifted = max(step * bit_cast<T>(__bits(rest) & __bits(T.__infinity)), divisor);
        T digit = trunc(rest / shifted);
        T leading = __leading(shifted);
        rest = rest - digit * leading;
        rest = rest - digit * (shifted - leading);
        rest = rest < T(0) ? rest + shifted : rest;
    }
    return __flipSign(rest, x);
}

// Where the reciprocal would overflow or lose digits.
[__rare]
T __rsqrtOfExtreme<T>(T x)
{
    T factor = x < T(1) ? T(0x1p32) : T(0x1p-32);
    T root = sqrt(T(1) / (abs(x) * factor * factor)) * factor;
    return x < T(0) ? __nan<T>() : __flipSign(root, x);
}

// Taking the root last halves the error of the division.
T __rsqrt<T>(T x)
{
    T root = sqrt(T(1) / x);
    if (!__isWithin(x, T.__minNormal, T(1) / T.__minNormal))
        root = __rsqrtOfExtreme(x);
    return root;
}

T __nextafter<T>(T x, T y)
{
    var bits = __bits(x);
    if ((x < y) != __hasSignBit(x) || x == T(0))
        bits++;
    else
        bits--;
    T next = x == T(0) ? copysign(bit_cast<T>(bits), y) : bit_cast<T>(bits);
    return x < y || x > y ? next : x == y ? y : __nan<T>();
}
