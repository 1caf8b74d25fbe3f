// Imports, re-exports, files of one module, namespaces, and a constant that is given at link time.
// run: --groups 1 --zeros results=3 -I modules
// expect results = [12, 5, 7]
import shapes;
using geometry;

RWStructuredBuffer<int> results;
export static const int DEPTH = 5;

[numthreads(1, 1, 1)]
void main()
{
    results[0] = Box(3, 4).area();
    results[1] = geometry::depth();
    results[2] = UNIT;
}
