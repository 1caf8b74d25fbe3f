// Operands meet in the type of higher rank, integers wrap, and shift counts are masked.
// run: --groups 1 --zeros ints=12 --zeros floats=6
// set n = [200, -7, 33]
// expect ints = [144, 400, -3, -1, 1, 2147483644, 2, -4, 2, 1, 2147483647, -56]
// expect floats = [3.5, -1.5, 2, 4, 1, 0.25]
StructuredBuffer<int> n;
RWStructuredBuffer<int> ints;
RWStructuredBuffer<float> floats;

[numthreads(1, 1, 1)]
void main()
{
    let small = uint8_t(n[0]);
    ints[0] = small + small;
    ints[1] = small * 2;
    ints[2] = n[1] / 2;
    ints[3] = n[1] % 2;
    ints[4] = n[1] > 1u;
    ints[5] = uint(n[1]) >> 1;
    ints[6] = 1 << n[2];
    ints[7] = n[1] >> 1;
    ints[8] = (n[0] > 0) + (n[2] > 0);
    ints[9] = all(int2(n[0], n[1]) != 0);
    ints[10] = int(n[0] * 1e30);
    ints[11] = int8_t(small);

    floats[0] = -n[1] / 2.0;
    floats[1] = (n[1] - 0.5) % 2.0;
    let chosen = int2(n[0], n[1]) > 0 ? float2(2, 3) : 4;
    floats[2] = chosen.x;
    floats[3] = chosen.y;
    floats[4] = float(bool(n[1]));
    floats[5] = half(n[2] - 32) / 4;
}
