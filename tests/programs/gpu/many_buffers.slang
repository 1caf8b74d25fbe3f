// More buffers than an adapter has bindings for, and a buffer that is chosen as the kernel runs.
// run: --threads 1 --zero-unbound --zeros out=1 --entry each --allow bounds
// set b00 = [1, 2]
// set b41 = [30]
// set b77 = [400, 500]
// expect out = [431]
// run: --threads 3 --zeros out=3 --entry chosen --allow bounds
// set b00 = [1, 2]
// set b77 = [400, 500]
// expect out = [1, 500, 0]
#define EIGHT(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define EACH(F) EIGHT(F, b0) EIGHT(F, b1) EIGHT(F, b2) EIGHT(F, b3) EIGHT(F, b4) EIGHT(F, b5) EIGHT(F, b6) EIGHT(F, b7)
#define DECLARE(name) StructuredBuffer<uint> name;
#define ADD(name) + name[0]

EACH(DECLARE)
RWStructuredBuffer<uint> out;

[numthreads(1, 1, 1)]
void each()
{
    out[0] = 0 EACH(ADD);
}

[numthreads(1, 1, 1)]
void chosen(uint i : SV_DispatchThreadID)
{
    StructuredBuffer<uint> source = b77;
    if (i % 2 == 0)
        source = b00;
    out[i] = source[i];
}
