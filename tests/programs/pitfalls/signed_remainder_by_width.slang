// A remainder takes the sign of its left side at every width, also by a power of two and after a sum.
// set given = [-7, 7, -8, -1, -128, 127, -100]
// expect out = [-7, -7, -513, 0, 0, -3, 7, 7, 518, 0, -2, 3, 0, -8, 0, -1, -1, 0, -1, -1, -512, 0, 2,
//     -1, 0, 0, -6, -1, -1, 0, 7, 15, 517, 0, 2, 3, -4, -4, -6, -1, 3, 0]
// run: -D FROM=CONSTANTS --threads 7 --zeros out=42
// run: -D FROM=ONE_THREAD --threads 7 --zeros out=42
// run: -D FROM=LANES --threads 7 --zeros out=42
#define OPERANDS -7, 7, -8, -1, -128, 127, -100
#include "operands.slang"

void test(int i, int x)
{
    out[6 * i] = int8_t(int8_t(x) % int8_t(8));
    out[6 * i + 1] = int16_t(int16_t(x) % int16_t(16));
    out[6 * i + 2] = int(x * 1000000000ll % 1024 + (x * 1000000000ll - 1) % 7);
    out[6 * i + 3] = (x - 3) % 2;
    out[6 * i + 4] = ((x & 15) - 9) % 4;
    out[6 * i + 5] = (int2(0, x) % -4).y;
}
