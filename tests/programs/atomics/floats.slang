// The sums are exact, so their order does not show.
// run: --groups 2 --zeros out=4 -D T=float
// expect out = [90.0, -7.5, 12, 1.5]
// run: --groups 2 --zeros out=4 -D T=double
// expect out = [90.0, -7.5, 12, 1.5]
// run: --groups 2 --zeros out=4 -D T=half
// expect out = [90.0, -7.5, 12, 1.5]
RWStructuredBuffer<T> out;

[numthreads(20, 1, 1)]
void main(int id : SV_DispatchThreadID)
{
    T value = T(id * 0.5 - 7.5), old;
    InterlockedAdd(out[0], value);
    InterlockedMin(out[1], value);
    InterlockedMax(out[2], value);
    InterlockedExchange(out[3], T(1.5), old);
}
