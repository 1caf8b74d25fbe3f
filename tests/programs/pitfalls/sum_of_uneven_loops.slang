// Each term of a sum comes from a loop whose length depends on the data.
// set given = [1, 6, 25, 2, 9]
// expect out = [10, 46, 162, 15, 48]
// run: -D FROM=CONSTANTS --threads 5 --zeros out=5
// run: -D FROM=ONE_THREAD --threads 5 --zeros out=5
// run: -D FROM=LANES --threads 5 --zeros out=5
#define OPERANDS 1, 6, 25, 2, 9
#include "operands.slang"

int collatzSteps(int n)
{
    int steps = 0;
    for (; n != 1; steps++)
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;
}

void test(int i, int x)
{
    int sum = 0;
    for (int k = 0; k < 4; k++)
        sum += collatzSteps(x + k);
    out[i] = sum;
}
