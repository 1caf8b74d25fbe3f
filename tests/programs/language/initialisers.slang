// Lists may leave out braces and trailing members; constructors and member initialisers fill in.
// run: --groups 1 --zeros results=12
// expect results = [6, 0, 7, 2, 9, 7, 5, 3, 1, 4, 11, 12]
RWStructuredBuffer<int> results;

struct Pair { int first; int second = 7; }
struct Counter { int value; __init() { value = 9; } __init(int a, int b) { value = a + b; } }
struct Derived : Pair { int third; }

static int calls = 0;
int2 next() { calls++; return int2(3, 4); }

int ticket()
{
    static int last = 10;
    return ++last;
}

[numthreads(1, 1, 1)]
void main()
{
    int3 rows[3] = { 1, 2, 3, 4, 5, 6 };
    results[0] = rows[1].z;
    results[1] = rows[2].x;
    Pair pairs[] = { { 1 }, { 2, 3 } };
    results[2] = pairs[0].second;
    results[3] = pairs.getCount();
    Counter plain;
    results[4] = plain.value;
    Counter summed = { 3, 4 };
    results[5] = summed.value;
    Derived derived = { 1, 2, 5 };
    results[6] = derived.third;
    int flat[2] = { next() };
    results[7] = flat[0];
    results[8] = calls;
    results[9] = flat[1];
    results[10] = ticket();
    results[11] = ticket();
}
