// Every way out of a loop or a switch, taken by different threads.
// run: --groups 1 --zeros falls=6 --zeros loops=6 --zeros labels=6 --zeros effects=6
// expect falls = [111, 110, 110, 1000, 5, 1005]
// expect loops = [0, 0, 1, 1, 4, 4]
// expect labels = [0, 1, 2, 10, 11, 12]
// expect effects = [10, 10, 10, 11, 11, 11]
RWStructuredBuffer<int> falls, loops, labels, effects;

int fall(int n)
{
    int total = 0;
    switch (n)
    {
    case 0:
        total += 1;
    case 1:
    case 2:
        int step = 10;
        total += step;
    case 9:
        step = 100;
        total += step;
        break;
    default:
        total += 1000;
        if (n == 3)
            break;
    case 4:
        total += 5;
    }
    return total;
}

int sumOfOddBelow(int n)
{
    int total = 0;
    for (int i = 0; i < n; i++)
    {
        switch (i % 2)
        {
        case 0:
            continue;
        }
        total += i;
    }
    return total;
}

int nthPair(int n)
{
    int found = -1;
search:
    for (int i = 0; ; i++)
    {
        int j = 0;
        do
        {
            if (n-- == 0)
            {
                found = 10 * i + j;
                break search;
            }
        } while (++j < 3);
    }
    return found;
}

bool touch(inout int count, int by) { count += by; return true; }

[numthreads(6, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    falls[id] = fall(id);
    loops[id] = sumOfOddBelow(id);
    labels[id] = nthPair(id);
    int count = 0;
    bool unused = (id > 2 && touch(count, 1) && false) || touch(count, 10);
    effects[id] = count;
}
