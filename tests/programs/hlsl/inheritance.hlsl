// run: --threads 1 --zeros results=6
// expect results = [2, 3, 8, 5, 4, 123]
RWStructuredBuffer<int> results;

struct Base { int x; int get() { return x; } };
struct Derived : Base { int get() { return Base::get() + 1; } };

template<typename T> struct Mixin : T { int read() { return this.x; } };
template<typename T> struct Cell { T x; T get() { return x; } };
template<typename T> struct Doubler : Cell<T> { T twice() { return 2 * this.get(); } };

template<typename T> struct OnlyCases;
template<> struct OnlyCases<int> { int x; };

static const uint width = 4;
struct Narrow { uint a : width; uint b : 4; };

// A conversion is preferred to a change of shape.
int which(float x) { return 1; }
int which(float2 x) { return 2; }
int which(int3 x) { return 3; }

[numthreads(1, 1, 1)]
void main()
{
    Derived derived = { 1 };
    Mixin<Base> mixin = { 3 };
    Doubler<int> doubler = { 4 };
    OnlyCases<int> only = { 5 };
    results[0] = derived.get();
    results[1] = mixin.read();
    results[2] = doubler.twice();
    results[3] = only.x;
    results[4] = sizeof(Narrow);
    results[5] = which(1) * 100 + which(int2(1, 1)) * 10 + which(float3(1, 1, 1));
}
