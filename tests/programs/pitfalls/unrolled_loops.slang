// An unrolled `<=` loop takes its last turn, and a `break` in mid-body skips the rest.
// set given = [0, 2, 5, 9]
// expect out = [10, 0, 1, 18, 18, 23, 30, 45, 56, 46, 81, 66]
// run: -D FROM=CONSTANTS --threads 4 --zeros out=12
// run: -D FROM=ONE_THREAD --threads 4 --zeros out=12
// run: -D FROM=LANES --threads 4 --zeros out=12
#define OPERANDS 0, 2, 5, 9
#include "operands.slang"

void test(int i, int x)
{
    int up = 0, down = 0, broken = 0;
    [unroll] for (int k = 1; k <= 4; k++)
        up += x + k;
    [unroll] for (int k = 6; k >= 0; k -= 3)
        down += k * x;
    [unroll] for (int k = 0; k < 6; k++)
    {
        broken += 1;
        if (k == x)
            break;
        broken += 10;
    }
    out[3 * i] = up;
    out[3 * i + 1] = down;
    out[3 * i + 2] = broken;
}
