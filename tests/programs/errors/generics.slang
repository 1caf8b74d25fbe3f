// A generic is checked where it is defined, whether or not anything uses it.
interface IShape
{
    associatedtype Size : IArithmetic;
    float area();
}

struct Line : IShape { typealias Size = int; } // error: `Line` lacks the `area` that `IShape` requires
struct Blob : IShape { typealias Size = Line; float area() { return 0; } } // error: does not conform to `IArithmetic`
struct Holder<T : IShape> { T shape; }

float measure<T>(T shape) { return shape.area(); } // error: `T` has no member `area`
float area<T : IShape>(T shape) { return shape.area(); }
T make<T>() { return T(); }
float inner<T : IShape>(Holder<T> holder) { return holder.shape.area(); }
int risky() throws int { throw 1; }

void use()
{
    Holder<int> a; // error: `int` does not conform to `IShape`
    Holder b; // error: `Holder` needs an argument for `T`
    vector<3, float> c; // error: `T` must be a type
    area(1.0); // error: `float` does not conform to `IShape`
    make(); // error: the arguments do not settle `T`
    inner(1.0); // error: argument 1 is `float`, not `Holder<T>`
    try risky(); // error: nothing catches this `int`
}
