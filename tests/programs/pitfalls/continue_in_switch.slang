// A `continue` inside a `switch` goes on with the loop around it, and a `break` does not leave that loop.
// set given = [0, 1, 2, 3, 6]
// expect out = [3121, 3122, 2111, 3211, 2111]
// run: -D FROM=CONSTANTS --threads 5 --zeros out=5
// run: -D FROM=ONE_THREAD --threads 5 --zeros out=5
// run: -D FROM=LANES --threads 5 --zeros out=5
#define OPERANDS 0, 1, 2, 3, 6
#include "operands.slang"

void test(int i, int x)
{
    int sum = 0;
    for (int k = 0; k < 5; k++)
    {
        switch ((x + k) % 4)
        {
        case 0:
            continue;
        case 1:
            sum += 1;
        case 2:
            if (k > 2)
                continue;
            sum += 10;
            break;
        default:
            sum += 100;
        }
        sum += 1000;
    }
    out[i] = sum;
}
