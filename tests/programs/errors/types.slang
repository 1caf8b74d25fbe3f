struct S { int x; void set() { x = 1; } } // error: this method cannot change its object
StructuredBuffer<int> input;
uniform int count;

void take(float3 v, out int result) {}
void either(int a, float b) {}
void either(float a, int b) {}

int f(S s, int n)
{
    float3 v = float4(1, 2, 3, 4); // error: expected `float3`, found `float4`
    float3 w = float3(1, 2); // error: `float3` has 3 components, but 2 are given
    int a[2] = { 1, 2, 3 }; // error: too many values for `int[2]`
    int b[n]; // error: must be a compile-time constant
    int c[-1]; // error: an array's length must be from 0
    let fixed = 1;
    fixed++; // error: `fixed` cannot be changed
    input[0] = 1; // error: is read-only
    count = 1; // error: `count` is a shader parameter
    w.xx = 1; // error: repeats a component
    take(s, n); // error: argument 1 is `S`, not `float3`
    take(w); // error: it takes 2 arguments, not 1
    take(w, n + 1); // error: cannot be written
    either(1, 1); // error: more than one `either`
    s + 1; // error: `+` does not apply to `S` and `int`
    1.0 << 2; // error: `<<` does not apply
    break; // error: nothing here for `break` to leave
    switch (n)
    {
    case 1:
    case 2 - 1: // error: in the `switch` twice
    }
    return; // error: this must return `int`
}

int g(int n)
{
    if (n > 0)
        return 1;
} // warning: can reach its end without returning a value
