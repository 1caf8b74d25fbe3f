// Constants with template parameters, as values, as sizes, and specialised.
// run: --groups 1 --zeros reals=3 --zeros counts=6
// expect reals = [5.5, 3, 0.5]
// expect counts = [120, 6, 0, 1, 2, 3]
RWStructuredBuffer<float> reals;
RWStructuredBuffer<int> counts;

template<typename T> static const T step_size = T(2.75);
template<> static const float step_size<bool> = 0.5;

template<int N> static const int factorial = N * factorial<N - 1>;
template<> static const int factorial<0> = 1;

template<typename T> static const int rank = 0;
template<typename T, int N> static const int rank<vector<T, N>> = 1;
template<typename T, int R, int C> static const int rank<matrix<T, R, C>> = 2;

template<typename T> int one_more() { return rank<T> + 1; }

[numthreads(1, 1, 1)]
void main()
{
    reals[0] = step_size<float> * 2;
    reals[1] = step_size<int> + 1;
    reals[2] = step_size<bool>;
    int sized[factorial<3>];
    counts[0] = factorial<5>;
    counts[1] = sizeof(sized) / 4;
    counts[2] = rank<float>;
    counts[3] = rank<int3>;
    counts[4] = rank<float2x2>;
    counts[5] = one_more<half3x3>();
}
