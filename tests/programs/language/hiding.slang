// A variable hides no type of its own name, and an initialiser sees the name further out.
// run: --groups 1 --zeros results=3
// expect results = [3, 4, 6]
RWStructuredBuffer<int> results;

struct Light { int power; }
namespace sky { struct Sun { int height; } }

struct Scene
{
    Light Light;
    Light others[2];
    sky::Sun sky;
}

static int level = 5;

[numthreads(1, 1, 1)]
void main()
{
    Scene Scene = { 1, 2, 3, 4 };
    Scene copy = Scene;
    results[0] = copy.Light.power + copy.others[0].power;
    results[1] = copy.sky.height;
    int level = level + 1;
    results[2] = level;
}
