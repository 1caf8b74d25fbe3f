// A syntax error hides no other error, and causes none.
int f()
{
    int a = (1 + ; // error: expected
    float3 v = float2(1, 2); // error: expected `float3`, found `float2`
    return a;
}
