associatedtype Loose; // error: an `associatedtype` belongs in an interface
struct S { associatedtype Inner; Inner a; } // error: an `associatedtype` belongs in an interface

void f(Loose loose, int2 v)
{
    switch (v) { case 1: break; } // error: expected `int`, found `int2`
    int a[int2(2)]; // error: expected an integer constant
}
