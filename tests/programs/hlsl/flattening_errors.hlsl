struct Pair { int a; float b; };

void f(Pair pair)
{
    float3 wider = (float3)pair; // error: has 3 components, but 2 are given
    Pair few = { 1 }; // error: has 2 components, but 1 is given
    float2 many = { pair, 3 }; // error: has 2 components, but 3 are given
    Pair ragged[] = { 1, 2, 3 }; // error: has 4 components, but 3 are given
    float2 implicit = pair; // error: expected `float2`, found `Pair`
}
