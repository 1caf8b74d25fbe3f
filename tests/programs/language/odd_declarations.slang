// Variables that outlive their case, long arrays with short initialisers, and the library's own
// attributes, which mean nothing on a user's function.
// run: --groups 1 --zeros counts=2 --zeros sums=2 --zeros signs=2
// expect counts = [8, 3]
// expect sums = [1495, 1496]
// expect signs = [0, 1]
RWStructuredBuffer<int> counts, sums, signs;

int count(int n)
{
    switch (n)
    {
    case 0:
        static int calls = 5;
    default:
        calls++;
        return calls;
    }
}

struct Five { int value = 5; }

[__arithmetic]
int operator+(Five five) { return five.value; }

[numthreads(2, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    count(id.x);
    count(1);
    counts[id.x] = count(id.x);

    Five fives[300] = { { int(id.x) }, { 2 } };
    fives[200 + id.x].value += 3;
    for (int i = 0; i < 300; i++)
        sums[id.x] += fives[i].value;
    signs[id.x] = +fives[0];
}
