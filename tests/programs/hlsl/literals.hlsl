// A literal without a suffix takes the type of what it meets, and is computed in 64 bits until then.
// run: --threads 1 --zeros types=12 --zeros wide=2 --zeros reals=3
// expect types = [1, 2, 1, 4, 4, 1, 2, 3, 5, 2, 1, 2]
// expect wide = [1099511627776, 6000000000]
// expect reals = [0.3333333333333333, 0.1, 0.10000000149011612]
RWStructuredBuffer<int> types;
RWStructuredBuffer<uint64_t> wide;
RWStructuredBuffer<double> reals;

int kind(half x) { return 1; }
int kind(float x) { return 2; }
int kind(double x) { return 3; }
int kind(int16_t x) { return 4; }
int kind(int x) { return 5; }

[numthreads(1, 1, 1)]
void main()
{
    half h = 1;
    int16_t s = 1;
    int i = 1;
    int found[] = {
        kind(h * 0.5), kind(h * 0.5f), kind(max(h, 0.5)), kind(s + 1), kind(clamp(s, 0, 2 * 3)),
        kind(i > 0 ? h : -(1.0 / 3.0)), kind(0.5), kind(0.5l), kind(1), kind(i * 0.5),
        kind(h + (i > 0 ? 1.0 : 2.0)), kind(s * 0.5)
    };
    for (int at = 0; at < 12; at++)
        types[at] = found[at];

    wide[0] = 1 << 40;
    wide[1] = 2000000000 * 3;
    reals[0] = 1.0 / 3.0;
    reals[1] = 0.1;
    reals[2] = 0.1f;
}
