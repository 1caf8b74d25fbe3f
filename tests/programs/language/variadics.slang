// Packs of types and of constants, tuples, optionals and lambdas.
// run: --groups 1 --zeros results=10
// expect results = [6, 3, 24, 5, 1, 7, 42, 15, 9, 2]
RWStructuredBuffer<int> results;

void add(inout int sum, int term) { sum += term; }
void multiply(inout int product, int factor) { product *= factor; }

int sum<each T : IInteger>(expand each T terms)
{
    int total = 0;
    expand add(total, (each terms).toInt());
    return total;
}

struct Shape<let each D : int>
{
    static int size()
    {
        int total = 1;
        expand multiply(total, each D);
        return total;
    }
}

Optional<int> half_of(int n) { return n % 2 == 0 ? n / 2 : none; }
int apply(IFunc<int, int> f, int x) { return f(x); }
int negate(int x) { return -x; }

[numthreads(1, 1, 1)]
void main()
{
    results[0] = sum(1, 2u, int8_t(3));
    let triple = concat(makeTuple(1, 2.5), makeTuple(5));
    results[1] = countof(triple);
    results[2] = Shape<2, 3, 4>.size();
    results[3] = triple._2_0._0;
    results[4] = makeTuple(1, 2) < makeTuple(1, 3);
    if (let n = half_of(14))
        results[5] = n;
    results[6] = half_of(3) ?? 42;
    int factor = 3;
    let scaled = (int x) => x * factor;
    factor = 100;
    results[7] = apply(scaled, 5);
    results[8] = apply(negate, -9);
    results[9] = sum(expand each makeTuple(1, 1));
}
