// Threads of one wave hold different types behind one interface.
// run: --groups 1 --zeros areas=3 --zeros sides=3 --zeros kinds=3 --zeros names=3 --zeros bound=1
// set lengths = [5]
// expect areas = [16, 24, 36]
// expect sides = [4, -1, 6]
// expect kinds = [4, 2, 4]
// expect names = [1, 2, 1]
// expect bound = [5]
RWStructuredBuffer<int> areas, sides, kinds, names, bound;
StructuredBuffer<int> lengths;

interface INamed { int name(); }

interface IShape : INamed
{
    static int symmetries();
    int area();
    This doubled();
    [mutating] void grow(int by);
}

struct Square : IShape
{
    int side;
    int name() { return 1; }
    static int symmetries() { return 4; }
    int area() { return side * side; }
    Square doubled() { return { 2 * side }; }
    [mutating] void grow(int by) { side += by; }
}

struct Rectangle : IShape
{
    int2 size;
    int name() { return 2; }
    static int symmetries() { return 2; }
    int area() { return size.x * size.y; }
    Rectangle doubled() { return { 2 * size }; }
    [mutating] void grow(int by) { size += by; }
}

struct Stored : INamed
{
    StructuredBuffer<int> source;
    int name() { return source[0]; }
}

IShape make(int n)
{
    if (n == 1)
        return Rectangle(int2(1, 2));
    return Square(1 + n / 2);
}

int symmetriesOfType<T : IShape>() { return T.symmetries(); }
int symmetriesOf<T : IShape>(T shape) { return symmetriesOfType<T>(); }
int nameOf(INamed named) { return named.name(); }

[numthreads(3, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    IShape shape = make(id);
    shape.grow(1);
    shape = shape.doubled();
    areas[id] = shape.area();
    sides[id] = -1;
    if (let square = shape as Square)
        sides[id] = square.side;
    kinds[id] = symmetriesOf(shape);
    names[id] = nameOf(shape);
    if (id == 0)
        bound[0] = nameOf(Stored(lengths));
}
