// A remainder takes the sign of its left side, and a quotient rounds towards zero.
// set given = [-7, 7, -8, -1, 0, -2147483647, 13]
// expect out = [-3, -1, -1, -1, -2, 3, 1, 1, 1, -2, 0, -2, -2, -2, -2, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0,
//     -3, -1, -1, -536870911, -100, 1, 1, 1, 3, -9]
// run: -D FROM=CONSTANTS --threads 7 --zeros out=35
// run: -D FROM=ONE_THREAD --threads 7 --zeros out=35
// run: -D FROM=LANES --threads 7 --zeros out=35
#define OPERANDS -7, 7, -8, -1, 0, -2147483647, 13
#include "operands.slang"

void test(int i, int x)
{
    int results[5] = { x % 4, x % 3, x % -3, x / 4, -100 % (x | 1) };
    for (int k = 0; k < 5; k++)
        out[5 * i + k] = results[k];
}
