// Scaling by a power of two rounds once, whether the power is a constant, a parameter or a thread's
// own, and whether a gang is less than a register or several.
// devices: cpu check cuda
// run: --threads 6 --zeros results=6 --set nothing=0 --gang 2
// expect results = [1, 1, 1, 1, 1, 1]
// run: --threads 6 --zeros results=6 --set nothing=0 --gang 16
// expect results = [1, 1, 1, 1, 1, 1]
// run: --threads 6 --zeros results=6 --set nothing=0 --gang 64
// expect results = [1, 1, 1, 1, 1, 1]
RWStructuredBuffer<uint> results;
uniform int nothing;

// One and a half times these are 3/8, 3/4, 3/2 and 3 of the least number, then large, then too large.
static const int FLOAT_POWERS[] = { -151, -150, -149, -148, 127, 128 };
static const int DOUBLE_POWERS[] = { -1076, -1075, -1074, -1073, 1023, 1024 };
static const uint FLOAT_BITS[] = { 0, 1, 2, 3, 0x7F400000, 0x7F800000 };
static const uint64_t DOUBLE_BITS[] = { 0, 1, 2, 3, 0x7FE8ull << 48, 0x7FF0ull << 48 };

bool isRight(int at)
{
    return asuint(ldexp(1.5, FLOAT_POWERS[at])) == FLOAT_BITS[at]
        && bit_cast<uint64_t>(ldexp(1.5l, DOUBLE_POWERS[at])) == DOUBLE_BITS[at];
}

[shader("compute")]
[numthreads(6, 1, 1)]
void computeMain(uint3 id : SV_DispatchThreadID)
{
    bool allRight = isRight(id.x);
    [ForceUnroll]
    for (int at = 0; at < 6; at++)
        allRight = allRight && isRight(at) && isRight(at + nothing);
    results[id.x] = allRight ? 1 : 0;
}
