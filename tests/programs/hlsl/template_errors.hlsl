template<typename A, typename B> struct Pick {};
template<typename A> struct Pick<A, int> {}; // error: more than one specialisation fits `Pick<int, int>`
template<typename B> struct Pick<int, B> {};
static Pick<int, int> both;

template<> static const int Pick<float, float> = 1; // error: no template of this name
template<> struct Lone<int> {}; // error: no template of this name

template<typename T> void f(T x) {}
template<typename T> void f<T[2]>(T x[2]) {} // error: can only be specialised in full

template<typename T> typename T::Type first(T x) { return 0; }
int g() { return first(1); } // error: `int` has no type or constant `Type`
