// Text comes in the order of threads. A failed assert is reported once, with its count.
// run: --threads 2,2 --set limit=9
// prints: (0, 0)  0.00 0
// prints: (1, 0)  0.50 0x1
// prints: (0, 1)  0.00 0x2
// prints: (1, 1)  0.50 0x3
// run: --threads 2,2 --set limit=2 -D QUIET
// fails: 2 times, first in thread (0, 1, 0)
// run: --threads 2,2 --set limit=2 -D QUIET --allow assert
// run: --threads 2,2 --set limit=2 -D QUIET --no-asserts
uniform uint limit;

[numthreads(1, 2, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    let index = 2 * id.y + id.x;
    assert(index < limit, "too far");
#ifndef QUIET
    printf("(%u, %u) %5.2f %#x\n", id.x, id.y, id.x / 2.0, index);
#endif
}
