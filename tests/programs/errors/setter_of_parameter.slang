// A setter that changes its object cannot be used on a parameter.

struct Pair
{
    int2 both;
    __subscript(uint index) -> int
    {
        get { return both[index]; }
        set { both[index] = newValue; }
    }
}

Pair pair;

[numthreads(1, 1, 1)]
void main()
{
    pair[0] = 1; // error: is a shader parameter
}
