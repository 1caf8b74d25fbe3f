// run: --threads 1 --zeros results=20
// expect results = [7, 2.5, 6, 120, 1, 0, 10, 20, 30, 4, 3, 100, 200, 300, 9, 12, 2, 5, 8, 42]
RWStructuredBuffer<float> results;

template<typename T> T larger(T a, T b) { return a > b ? a : b; }
template<typename T, uint N> T sum(vector<T, N> v) { T s = 0; for (uint i = 0; i < N; i++) s += v[i]; return s; }

template<int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template<> struct Factorial<0> { static const int value = 1; };

template<typename A, typename B> struct Same { static const bool value = false; };
template<typename A> struct Same<A, A> { static const bool value = true; };

template<typename T> struct Traits { typedef T Element; static int code() { return 10; } };
template<typename T, int N> struct Traits<vector<T, N> > { typedef T Element; static int code() { return 20; } };
template<int N> struct Traits<vector<int, N> > { using Element = int; static int code() { return 30; } };

template<typename V> typename Traits<V>::Element last(V v) { return v[3]; }

template<typename T = float, int N = 3> struct Stack
{
    T items[N];
    int size;

    void push(T item) { items[size++] = item; }
    template<typename U> U top() { return (U)items[size - 1]; }
    int capacity();
};

template<typename T, int N> int Stack<T, N>::capacity() { return N; }

template<typename T> int code(T x) { return 100; }
template<> int code<uint>(uint x) { return 200; }
template<> int code(bool x) { return 300; }

template<bool Condition, typename T = void> struct EnableIf {};
template<typename T> struct EnableIf<true, T> { typedef T Type; };
template<typename T> typename EnableIf<Same<T, int>::value, int>::Type pick(T x) { return 2; }
template<typename T> typename EnableIf<!Same<T, int>::value, int>::Type pick(T x) { return 5; }

template<uint N> uint power(uint x) { return x * power<N - 1>(x); }
template<> uint power<0>(uint x) { return 1; }

template<typename T> using Duo = vector<T, 2>;

struct Answer { typedef int Type; static const int value = 42; };
template<class T> typename T::Type ask() { typename T::Type value = T::value; return value; }

// A template that is never instantiated is not checked.
template<typename T> void unused(T x) { x.noSuchMethod(); }

[numthreads(1, 1, 1)]
void main()
{
    Stack<> stack = (Stack<>)0;
    stack.push(9.5);
    Duo<int> duo = int2(3, 4);
    float found[] = {
        larger(7, 3), larger<float>(2, 2.5), sum(int3(1, 2, 3)), Factorial<5>::value,
        Same<int, int>::value, Same<int, uint>::value,
        Traits<int>::code(), Traits<float2>::code(), Traits<int4>::code(), last(float4(1, 2, 3, 4)),
        stack.capacity(), code(1), code(1u), code(true), stack.template top<int>(), duo.x * duo.y,
        pick(1), pick(1.0f), power<3>(2), ask<Answer>()
    };
    for (int i = 0; i < 20; i++)
        results[i] = found[i];
}
