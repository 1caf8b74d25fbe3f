// Vectors and matrices are cut down to fit, and a matrix of one row or column is also a vector.
// run: --threads 1 --zeros results=13
// expect results = [[2, 4, 6, 0], [14, 3, 5, 1], [1, 2, 3, 0], [1, 2, 3, 6], [14, 1, 2, 9], [1, 2, 4, 5],
//     [0.75, 2, 0.5, 3], [2, 4, 1, 2], [1, 1, 1, 1], [9, 12, 15, 0], [1, 0, 1, 0], [3, 2, 16, 4], [1, 2, 2, 1]]
RWStructuredBuffer<float4> results;

void twice(inout float2 v) { v *= 2; }

[numthreads(1, 1, 1)]
void main()
{
    vector v = { 1, 2, 3, 4 };
    float3 three = v;
    float1x3 row = three;
    float3x1 column = three;
    matrix whole = { v, v, v, v };
    float3x3 square = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };

    results[0] = float4(v + three, 0);
    results[1] = float4(dot(v, three), length(float1x2(0, 3)), distance(float2x1(0, 0), float2(3, 4)), (float)whole);
    results[2] = float4(transpose(column)[0], 0);
    results[3] = float4(row, (column + column)._m20);
    results[4] = float4(mul(row, column), mul(column, row)[0].xy, mul(column, row)._33);
    results[5] = float4((float2x2)square);

    float exponent, integral;
    results[6] = float4(frexp(3.0, exponent), exponent, modf(3.5, integral), integral);

    int2 pair = int2(1, 2);
    twice(pair);
    float1 single = 1;
    results[7] = float4(pair, single, (single + single).x);
    results[8] = float4(saturate(float2x2(1, 2, 3, 4)));
    results[9] = float4(mul(v.xy, square), 0);
    results[10] = float4(select(bool2x2(1, 0, 1, 0), 1, 0));

    unsigned int lengths[3];
    unsigned int2 sizes = { sizeof(float4), sizeof(bool) };
    results[11] = float4(sizeof(lengths) / 4, floor(5 / 2), sizes);
    results[12] = float4(isnormal(1.0), lerp(1, 3, 0.5), sqrt(4), and(true, or(false, true)));
}
