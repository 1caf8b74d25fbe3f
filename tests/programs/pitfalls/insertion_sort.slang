// A local array is sorted by swaps, in only some lanes.
// set given = [1, 2, 3, 4, 6, 7, 9]
// expect out = [1, 3, 4, 4, 7, 2, 2, 9, 9, 10, 3, 0, 3, 1, 5, 0, 0, 2, 4, 8, 6, 6, 7, 9, 1, 1, 7, 7, 8,
//     8, 9, 1, 0, 6, 8]
// run: -D FROM=CONSTANTS --threads 7 --zeros out=35
// run: -D FROM=ONE_THREAD --threads 7 --zeros out=35
// run: -D FROM=LANES --threads 7 --zeros out=35
#define OPERANDS 1, 2, 3, 4, 6, 7, 9
#include "operands.slang"

void test(int i, int x)
{
    int items[5];
    for (int k = 0; k < 5; k++)
        items[k] = (x * k * k + 5 * k + x) % 11;
    for (int k = 1; x % 3 != 0 && k < 5; k++)
    {
        for (int j = k; j > 0 && items[j - 1] > items[j]; j--)
        {
            int larger = items[j - 1];
            items[j - 1] = items[j];
            items[j] = larger;
        }
    }
    for (int k = 0; k < 5; k++)
        out[5 * i + k] = items[k];
}
