// A store runs after a loop that every lane left by `break`.
// set given = [0, 3, 1, 7, 2, 5]
// expect out = [100, 103, 100, 121, 101, 110]
// run: -D FROM=CONSTANTS --threads 6 --zeros out=6
// run: -D FROM=ONE_THREAD --threads 6 --zeros out=6
// run: -D FROM=LANES --threads 6 --zeros out=6
#define OPERANDS 0, 3, 1, 7, 2, 5
#include "operands.slang"

void test(int i, int x)
{
    int sum = 0;
    for (int k = 0; k < 1000; k++)
    {
        if (k == x)
            break;
        sum += k;
    }
    out[i] = 100 + sum;
}
