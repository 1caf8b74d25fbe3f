// A store runs after a loop that has no way out but `break`, which lanes take together or apart.
// set given = [0, 1, 17, 16, 100, 2]
// expect out = [0, 0, 7, 1, 3, 7, 5, 15, 7, 4, 12, 7, 10, 30, 7, 2, 6, 7]
// run: -D FROM=CONSTANTS --threads 6 --zeros out=18
// run: -D FROM=ONE_THREAD --threads 6 --zeros out=18
// run: -D FROM=LANES --threads 6 --zeros out=18
#define OPERANDS 0, 1, 17, 16, 100, 2
#include "operands.slang"

void test(int i, int x)
{
    int root = 0, total = 0;
    while (true)
    {
        if (root * root >= x)
            break;
        root++;
    }
    out[3 * i] = root;
    for (int round = 0; round < 3; round++)
    {
        for (int k = 0;; k++)
            if (k == root) { total += k; break; }
        out[3 * i + 1] = total;
    }
    for (;;)
    {
        if (x >= 0)
            break;
        x++;
    }
    out[3 * i + 2] = 7;
}
