// (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, and only a fused product keeps the last term.
// run: --groups 1 --zeros results=6
// devices: check
// set x = 1.000244140625
// set y = 1.00048828125
// expect results = [5.9604645e-8, -5.9604645e-8, 5.9604645e-8, 5.9604645e-8, 0, 0]
uniform float x, y;
RWStructuredBuffer<float> results;

T residue<T : IArithmetic>(T a, T b) { return a * a - b; }

[numthreads(1, 1, 1)]
void main()
{
    results[0] = x * x - y;
    results[1] = y - x * x;
    float sum = -y;
    sum += x * x;
    results[2] = sum;
    results[3] = residue(x, y);
    precise float exact = x * x - y;
    results[4] = exact;
    float square = x * x;
    results[5] = square - y;
}
