// Packs of types and of constants, tuples, optionals and lambdas.
// run: --groups 1 --zeros results=12
// expect results = [6, 3, 24, 5, 1, 7, 42, 15, 9, 2, 11, 5]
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

void addProduct(inout int sum, int a, int b) { sum += a * b; }

int inner<each T>(expand each T left, expand each T right) where T == int
{
    int total = 0;
    expand addProduct(total, each left, each right);
    return total;
}

int tail<each T>(expand each T terms) where T == int { return sum(__trimFirst(terms)); }

Optional<int> halved(int n) { return n % 2 == 0 ? n / 2 : none; }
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
    if (let n = halved(14))
        results[5] = n;
    results[6] = halved(3) ?? 42;
    int factor = 3;
    let scaled = (int x) => x * factor;
    factor = 100;
    results[7] = apply(scaled, 5);
    results[8] = apply(negate, -9);
    results[9] = sum(expand each makeTuple(1, 1));
    results[10] = inner(1, 2, 3, 4);
    results[11] = tail(1, 2, 3);
}
