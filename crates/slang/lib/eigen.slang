//! Eigensystems of symmetric matrices, given by their upper triangles.
//!
//! Values descend, and the vectors are a right-handed orthonormal basis, also where values repeat.
//! Errors are a few roundings of the largest value, and a diagonal matrix is solved exactly.

struct __Eigensystem<T, let N : int>
{
    T values[N];
    vector<T, N> vectors[N];
}

// One Jacobi rotation.
__Eigensystem<T, 2> __eigen2<T>(T xx, T xy, T yy)
{
    T gap = T(0.5) * xx - T(0.5) * yy;
    T scale = max(abs(gap), abs(xy));
    T across = abs(gap) / scale;
    T off = xy / scale;
    T slope = scale == T(0) ? T(0) : off / (across + sqrt(across * across + off * off));
    T cosine = T(1) / sqrt(slope * slope + T(1));
    T shift = slope * xy;
    bool isFirst = xx >= yy;
    T x = isFirst ? cosine : slope * cosine;
    T y = isFirst ? slope * cosine : cosine;

    __Eigensystem<T, 2> system;
    system.values[0] = (isFirst ? xx : yy) + shift;
    system.values[1] = (isFirst ? yy : xx) - shift;
    system.vectors[0] = vector<T, 2>(x, y);
    system.vectors[1] = vector<T, 2>(T(0) - y, x);
    return system;
}

// The largest root of `x^3 - 3x = size`, for `0 <= size <= 2`, where it is well conditioned.
T __isolatedRoot<T>(T size)
{
    T root = (T(-0.0147) * size + T(0.1631)) * size + T(1.7326);
    [ForceUnroll]
    for (int step = 0; step < (sizeof(T) == 8 ? 3 : 2); step++)
        root -= ((root * root - T(3)) * root - size) / (T(3) * root * root - T(3));
    return root;
}

vector<T, 3> __longer<T>(vector<T, 3> a, vector<T, 3> b)
{
    return dot(b, b) > dot(a, a) ? b : a;
}

// The eigenvector whose value is furthest from the other two, and whether that is the largest.
vector<T, 3> __isolatedVector<T>(vector<T, 3> diagonal, vector<T, 3> off, out bool isLargest)
{
    // Differences take the mean off the diagonal without losing the digits of what is left.
    vector<T, 3> gaps = T(0.25) * diagonal - T(0.25) * diagonal.yzx;
    vector<T, 3> d = gaps - gaps.zxy;
    vector<T, 3> e = T(0.75) * off;
    vector<T, 3> sizes = max(abs(d), abs(e));
    T scale = max(sizes.x, max(sizes.y, sizes.z));
    d = scale == T(0) ? vector<T, 3>(T(1), T(-0.5), T(-0.5)) : d / scale;
    e = scale == T(0) ? e : e / scale;

    // With squares that sum to 6, the values are the roots of `x^3 - 3x = determinant`.
    T spread = sqrt((dot(d, d) + T(2) * dot(e, e)) / T(6));
    T determinant = d.x * d.y * d.z + T(2) * e.x * e.y * e.z - dot(d, e * e);
    T root = spread * __isolatedRoot(abs(determinant) / (spread * spread * spread));
    isLargest = determinant >= T(0);
    d -= isLargest ? root : -root;

    // What is left has rank 2, so each column of its adjugate lies along the vector.
    vector<T, 3> p = d.yzx * d.zxy - e * e;
    vector<T, 3> q = e.yzx * e.zxy - d * e;
    vector<T, 3> along = __longer(
        __longer(vector<T, 3>(p.x, q.z, q.y), vector<T, 3>(q.z, p.y, q.x)),
        vector<T, 3>(q.y, q.x, p.z));
    return along / sqrt(dot(along, along));
}

vector<T, 3> __timesSymmetric<T>(vector<T, 3> diagonal, vector<T, 3> off, vector<T, 3> v)
{
    return diagonal * v + off.zxy * v.yzx + off.yzx * v.zxy;
}

// The two values that may be close come from the plane across the isolated vector.
__Eigensystem<T, 3> __eigen3<T>(T xx, T xy, T xz, T yy, T yz, T zz)
{
    let diagonal = vector<T, 3>(xx, yy, zz);
    let off = vector<T, 3>(yz, xz, xy);
    bool isLargest;
    vector<T, 3> w = __isolatedVector(diagonal, off, isLargest);
    vector<T, 3> u = __longer(vector<T, 3>(-w.z, T(0), w.x), vector<T, 3>(T(0), w.z, -w.y));
    u /= sqrt(dot(u, u));
    vector<T, 3> v = w.yzx * u.zxy - w.zxy * u.yzx;

    vector<T, 3> moved = __timesSymmetric(diagonal, off, v);
    let plane = __eigen2(dot(u, __timesSymmetric(diagonal, off, u)), dot(u, moved), dot(v, moved));
    T isolated = dot(w, __timesSymmetric(diagonal, off, w));
    vector<T, 3> upper = plane.vectors[0].x * u + plane.vectors[0].y * v;
    vector<T, 3> lower = plane.vectors[1].x * u + plane.vectors[1].y * v;

    __Eigensystem<T, 3> system;
    system.values[0] = isLargest ? max(isolated, plane.values[0]) : plane.values[0];
    system.values[1] = isLargest ? plane.values[0] : plane.values[1];
    system.values[2] = isLargest ? plane.values[1] : min(isolated, plane.values[1]);
    system.vectors[0] = isLargest ? w : upper;
    system.vectors[1] = isLargest ? upper : lower;
    system.vectors[2] = isLargest ? lower : w;
    return system;
}
