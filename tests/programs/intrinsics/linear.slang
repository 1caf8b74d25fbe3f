// run: --threads 1 --zeros results=12
// set a = [1, 2, 2]
// set m = [[2, 0, 1, 3], [1, 4, 0, -1], [0, 5, 2, 1], [3, 1, -2, 6]]
// expect results = [[9, 3, 5], [2, -1, 0], [0, 0, 0], [0.33333334, 0.6666667, 0.6666667],
//     [1, -2, 2], [0.3, -0.9539392, 0], [0, 0, 0], [4, 18, 5], [4, 9, 14], [14, -1, 5],
//     [8, 21, 156], [1, 0, 1]] within 1e-6
RWStructuredBuffer<float3> results;
uniform float3 a;
uniform float4x4 m;

[numthreads(1, 1, 1)]
void main()
{
    let up = float3(0, 1, 0);
    let upper = float3x3(m);
    results[0] = float3(dot(a, a), length(a), distance(a, a + float3(3, 0, 4)));
    results[1] = cross(a, float3(0, 0, 1));
    results[2] = cross(a * 0.1, a * 0.1);
    results[3] = normalize(a);
    results[4] = reflect(a, up);
    results[5] = refract(float3(0.6, -0.8, 0), up, 0.5);
    results[6] = refract(float3(0.6, -0.8, 0), up, 2.0);
    results[7] = mul(a, upper);
    results[8] = mul(upper, a);
    results[9] = mul(m, transpose(m))[0].xyz;
    results[10] = float3(determinant(float2x2(m)), determinant(upper), determinant(m));
    results[11] = float3(any(m), all(m), all(a));
}
