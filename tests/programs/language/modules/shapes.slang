module shapes;
__include box_area;
__exported import units;

extern static const int DEPTH = 1;
int product(int a, int b) { return a * b; }

namespace geometry
{
    public struct Box { public int width; public int height; }
    public int depth() { return DEPTH; }
}

public struct Sealed { int inner; private int secret; }
