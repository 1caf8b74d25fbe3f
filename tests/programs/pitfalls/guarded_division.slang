// No lane traps on a division that a test, or the end of the data, keeps it from.
// set given = [3, 0, -7, 0, 1, -1, 0, 12, 5, 0, 2]
// expect out = [34, -715827882, -9, 0, -12, 306783378, -9, 0, 100, -2147483648, -100, -2147483648, -9, 0,
//     12, -178956970, 20, -429496729, -9, 0, 50, -1073741824]
// run: -D FROM=CONSTANTS --threads 11 --zeros out=22
// run: -D FROM=ONE_THREAD --threads 11 --zeros out=22
// run: -D FROM=LANES --threads 11 --zeros out=22
#define OPERANDS 3, 0, -7, 0, 1, -1, 0, 12, 5, 0, 2
#include "operands.slang"

void test(int i, int x)
{
    out[2 * i] = x != 0 ? 100 / x + 100 % x : -9;
    if (x != 0)
        out[2 * i + 1] = int.minValue / x;
}
