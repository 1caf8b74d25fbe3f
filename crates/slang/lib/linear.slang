//! Vectors and matrices as wholes: products, lengths, reflections and determinants.

bool any<T : __BuiltinType>(T x) { return bool(x); }
bool all<T : __BuiltinType>(T x) { return bool(x); }

bool any<T : __BuiltinType, let N : int>(vector<T, N> x)
{
    bool found = false;
    [ForceUnroll]
    for (int i = 0; i < N; i++)
        found = or(found, bool(x[i]));
    return found;
}

bool any<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> x)
{
    bool found = false;
    [ForceUnroll]
    for (int row = 0; row < R; row++)
        found = or(found, any(x[row]));
    return found;
}

bool all<T : __BuiltinType, let N : int>(vector<T, N> x) { return !any(x == T(0)); }
bool all<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> x) { return !any(x == T(0)); }

T dot<T : __BuiltinArithmeticType>(T x, T y) { return x * y; }

T dot<T : __BuiltinArithmeticType, let N : int>(vector<T, N> x, vector<T, N> y)
{
    T sum = x[0] * y[0];
    [ForceUnroll]
    for (int i = 1; i < N; i++)
        sum = x[i] * y[i] + sum;
    return sum;
}

// Unfused, so that the product of a vector and itself is zero.
vector<T, 3> cross<T : __BuiltinArithmeticType>(vector<T, 3> a, vector<T, 3> b)
{
    vector<T, 3> forwards = a.yzx * b.zxy;
    vector<T, 3> backwards = a.zxy * b.yzx;
    return forwards - backwards;
}

T length<T : __BuiltinFloatingPointType>(T x) { return abs(x); }
T distance<T : __BuiltinFloatingPointType>(T x, T y) { return abs(x - y); }
T normalize<T : __BuiltinFloatingPointType>(T x) { return x / abs(x); }

T length<T : __BuiltinFloatingPointType, let N : int>(vector<T, N> x)
{
    // The square of a `half` overflows from 256 on.
    if (T is half)
        return T(length(vector<float, N>(x)));
    else
        return sqrt(dot(x, x));
}

T distance<T : __BuiltinFloatingPointType, let N : int>(vector<T, N> x, vector<T, N> y)
{
    return length(x - y);
}

vector<T, N> normalize<T : __BuiltinFloatingPointType, let N : int>(vector<T, N> x)
{
    if (T is half)
        return vector<T, N>(normalize(vector<float, N>(x)));
    else
        return x * (T(1) / length(x));
}

T reflect<T : __BuiltinFloatingPointType>(T incident, T normal)
{
    return reflect(vector<T, 1>(incident), vector<T, 1>(normal))[0];
}

vector<T, N> reflect<T : __BuiltinFloatingPointType, let N : int>(
    vector<T, N> incident, vector<T, N> normal)
{
    return incident - T(2) * dot(normal, incident) * normal;
}

T refract<T : __BuiltinFloatingPointType>(T incident, T normal, T ratio)
{
    return refract(vector<T, 1>(incident), vector<T, 1>(normal), ratio)[0];
}

// Zero where the reflection is total.
vector<T, N> refract<T : __BuiltinFloatingPointType, let N : int>(
    vector<T, N> incident, vector<T, N> normal, T ratio)
{
    T cosine = dot(normal, incident);
    T square = T(1) - ratio * ratio * (T(1) - cosine * cosine);
    vector<T, N> bent = ratio * incident - (ratio * cosine + sqrt(square)) * normal;
    return square < T(0) ? vector<T, N>(T(0)) : bent;
}

T faceforward<T : __BuiltinFloatingPointType>(T normal, T incident, T surface)
{
    return incident * surface < T(0) ? normal : -normal;
}

vector<T, N> faceforward<T : __BuiltinFloatingPointType, let N : int>(
    vector<T, N> normal, vector<T, N> incident, vector<T, N> surface)
{
    return dot(incident, surface) < T(0) ? normal : -normal;
}

// The ambient, diffuse and specular factors of Blinn's lighting.
float4 lit(float normalDotLight, float normalDotHalf, float shininess)
{
    bool isDark = normalDotLight < 0.0 || normalDotHalf < 0.0;
    return float4(1.0, max(normalDotLight, 0.0), isDark ? 0.0 : pow(normalDotHalf, shininess), 1.0);
}

vector<T, 4> dst<T : __BuiltinArithmeticType>(vector<T, 4> a, vector<T, 4> b)
{
    return vector<T, 4>(T(1), a.y * b.y, a.z, b.w);
}

T mul<T : __BuiltinArithmeticType>(T x, T y) { return x * y; }
vector<T, N> mul<T : __BuiltinArithmeticType, let N : int>(vector<T, N> x, T y) { return x * y; }
vector<T, N> mul<T : __BuiltinArithmeticType, let N : int>(T x, vector<T, N> y) { return x * y; }

T mul<T : __BuiltinArithmeticType, let N : int>(vector<T, N> x, vector<T, N> y)
{
    return dot(x, y);
}

matrix<T, R, C> mul<T : __BuiltinArithmeticType, let R : int, let C : int>(matrix<T, R, C> x, T y)
{
    return x * y;
}

matrix<T, R, C> mul<T : __BuiltinArithmeticType, let R : int, let C : int>(T x, matrix<T, R, C> y)
{
    return x * y;
}

vector<T, C> mul<T : __BuiltinType, let R : int, let C : int>(vector<T, R> x, matrix<T, R, C> y)
{
    vector<T, C> sum = __product(x[0], y[0]);
    [ForceUnroll]
    for (int i = 1; i < R; i++)
        sum = __addProduct(sum, x[i], y[i]);
    return sum;
}

vector<T, R> mul<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> x, vector<T, C> y)
{
    return mul(y, transpose(x));
}

matrix<T, R, C> mul<T : __BuiltinType, let R : int, let N : int, let C : int>(
    matrix<T, R, N> x, matrix<T, N, C> y)
{
    matrix<T, R, C> product;
    [ForceUnroll]
    for (int row = 0; row < R; row++)
        product[row] = mul(x[row], y);
    return product;
}

// Matrices of `bool` multiply with "and" and "or".
vector<T, N> __product<T, let N : int>(T x, vector<T, N> y)
{
    if (T is bool)
        return and(x, y);
    else
        return x * y;
}

vector<T, N> __addProduct<T, let N : int>(vector<T, N> sum, T x, vector<T, N> y)
{
    if (T is bool)
        return or(sum, and(x, y));
    else
        return x * y + sum;
}

matrix<T, C, R> transpose<T : __BuiltinType, let R : int, let C : int>(matrix<T, R, C> x)
{
    matrix<T, C, R> turned;
    [ForceUnroll]
    for (int i = 0; i < R * C; i++)
        turned[i % C][i / C] = x[i / C][i % C];
    return turned;
}

T determinant<T : __BuiltinArithmeticType, let N : int>(matrix<T, N, N> m)
{
    if (N == 1)
        return m[0][0];
    else if (N == 2)
        return m[0][0] * m[1][1] - m[0][1] * m[1][0];
    else if (N == 3)
        return dot(m[0], cross(m[1], m[2]));
    else if (N > 4)
        return __determinantByElimination(m);
    else
    {
        // Laplace's expansion by the 2 x 2 minors of the first two rows, three to a vector.
        vector<T, 3> upper = m[0].x * m[1].yzw - m[1].x * m[0].yzw;
        vector<T, 3> lower = m[2].x * m[3].yzw - m[3].x * m[2].yzw;
        return dot(upper, cross(m[2].yzw, m[3].yzw)) + dot(lower, cross(m[0].yzw, m[1].yzw));
    }
}

// Gauss's elimination, with the largest pivot of each column.
T __determinantByElimination<T, let N : int>(matrix<T, N, N> m)
{
    static_assert(T is __BuiltinFloatingPointType, "the determinant of a matrix larger than 4 x 4 needs floats");
    T product = T(1);
    for (int k = 0; k < N; k++)
    {
        int best = k;
        for (int row = k + 1; row < N; row++)
            best = abs(m[row][k]) > abs(m[best][k]) ? row : best;
        let pivot = m[best];
        m[best] = m[k];
        product *= best == k ? pivot[k] : -pivot[k];
        for (int row = k + 1; row < N && pivot[k] != T(0); row++)
            m[row] -= m[row][k] / pivot[k] * pivot;
    }
    return product;
}
