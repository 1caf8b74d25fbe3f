// Constraints, associated types, extensions, default methods, and the most specific overload.
// run: --groups 1 --zeros results=10
// expect results = [6, 9, 100, 1, 0, 1, 2, 14, 8, 2]
RWStructuredBuffer<int> results;

interface ISequence
{
    associatedtype Item : IArithmetic;
    static const int LENGTH;
    Item at(int index);
    Item first() { return at(0); }
}

struct Range<let N : int> : ISequence
{
    typealias Item = int;
    static const int LENGTH = N;
    int at(int index) { return index; }
    override int first() { return 100; }
}

extension<T : IArithmetic, let N : int> Array<T, N> : ISequence
{
    typealias Item = T;
    static const int LENGTH = N;
    T at(int index) { return this[index]; }
}

extension<S : ISequence> S
{
    S.Item total()
    {
        var sum = S.Item(0);
        for (int i = 0; i < S.LENGTH; i++)
            sum += at(i);
        return sum;
    }
}

S.Item head<S>(S sequence) where S : ISequence where S.Item == int { return sequence.first(); }

interface ISource { associatedtype Items : ISequence where Items.Item == int; Items items(); }
struct Counting : ISource { typealias Items = Range<3>; Items items() { return {}; } }
int last<S : ISource>(S source) { return source.items().at(S.Items.LENGTH - 1); }

int kind<T>(T value) { return 0; }
int kind<T : IArithmetic>(T value) { return 1; }
int kind<T : IFloat>(T value) { return 2; }

interface ICell { property int value { get; set; } }
struct Plain : ICell { int value; }
void twice<C : ICell>(inout C cell) { cell.value *= 2; }

T first<T, let N : int>(vector<T, N> v) { return v[0]; }

[numthreads(1, 1, 1)]
void main()
{
    int odd[] = { 1, 3, 5 };
    results[0] = Range<4>().total();
    results[1] = odd.total();
    results[2] = head(Range<4>());
    results[3] = head(odd);
    results[4] = kind(odd);
    results[5] = kind(1);
    results[6] = kind(1.0);
    Plain cell = { 7 };
    twice(cell);
    results[7] = cell.value;
    results[8] = first(int2(8, 9));
    results[9] = last(Counting());
}
