// Deferred code runs in reverse on every way out, a thrown error included.
// run: --groups 1 --zeros trails=3
// expect trails = [1432, 3215, 3216]
RWStructuredBuffer<int> trails;

enum Small { Odd }
struct Large { int code; }

void mark(inout int trail, int digit) { trail = 10 * trail + digit; }

int checked(int n) throws Small
{
    if (n == 1)
        throw Small.Odd;
    return n;
}

void run(int n, inout int trail)
{
    do
    {
        defer mark(trail, 2);
        defer mark(trail, 3);
        if ((try checked(n)) == 2)
            throw Large(16);
        mark(trail, 1);
        mark(trail, 4);
    }
    catch (error : Small)
    {
        trail = 100 * trail + 15;
    }
    catch (error : Large)
    {
        trail = 100 * trail + error.code;
    }
}

[numthreads(3, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    int trail = 0;
    run(id, trail);
    trails[id] = trail;
}
