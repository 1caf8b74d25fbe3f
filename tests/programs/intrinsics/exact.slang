// Results that a float can hold come out exact, in generic code and in every shape.
// needs: exact floats
// run: --threads 1 --zeros results=10 -D REAL=float
// set three = 3
// expect results = [[9, 27, 59049, -27], [3, 0.125, 1, 1], [1000, 3, 8, 3], [0, 1, 0, 1],
//     [0.75, 2, 24, 0], [0.25, -3, -0.25, 3], [0, 0.5, 1, 2.5], [-1, 0, 1, -3], [2, 3, 3, 0], [1, 1, 1, 1]]
// run: --threads 1 --zeros results=10 -D REAL=double
// set three = 3
// expect results = [[9, 27, 59049, -27], [3, 0.125, 1, 1], [1000, 3, 8, 3], [0, 1, 0, 1],
//     [0.75, 2, 24, 0], [0.25, -3, -0.25, 3], [0, 0.5, 1, 2.5], [-1, 0, 1, -3], [2, 3, 3, 0], [1, 1, 1, 1]]
RWStructuredBuffer<vector<REAL, 4>> results;
uniform REAL three;

vector<T, 4> row<T : __BuiltinFloatingPointType>(T three, int index)
{
    typealias Row = vector<T, 4>;
    T zero = three - three;
    T sine, cosine, whole;
    int exponent;
    switch (index)
    {
    case 0:
        return pow(Row(three, three, three, -three), Row(2, 3, 10, 3));
    case 1:
        return pow(Row(9, 2, 0, 1), Row(0.5, -three, zero, zero / zero));
    case 2:
        return Row(exp10(three), log10(exp10(three)), exp2(three), log2(exp2(three)));
    case 3:
        sincos(zero, sine, cosine);
        return Row(sine, cosine, sinpi(three), exp(zero));
    case 4:
        return Row(frexp(three, exponent), exponent, ldexp(three, 3), frexp(zero, exponent));
    case 5:
        return Row(frac(-three - T(0.75)), trunc(-three - T(0.75)), modf(-three - T(0.25), whole), -whole);
    case 6:
        return Row(smoothstep(zero, three, vector<T, 3>(-1, 1.5, 4)), lerp(T(1), T(7), T(0.25)));
    case 7:
        return Row(sign(vector<T, 3>(-three, zero, three)), copysign(three, -zero));
    case 8:
        return Row(median3(three, T(1), T(2)), max(three, zero / zero), clamp(T(9), zero, three), saturate(zero / zero));
    default:
        return Row(nextafter(three, zero) < three, nextafter(zero, -three) < zero, isinf(three / zero), isnan(log(-three)));
    }
}

[numthreads(1, 1, 1)]
void main()
{
    for (int i = 0; i < 10; i++)
        results[i] = row(three, i);
}
