// run: --threads 1 --zeros results=12
// set scale = 3
// set words = [1, 2, 3, 4]
// expect results = [3, 5, 1, 2, 4, 7, 6, 8, 3, 2, 3, 11]
RWStructuredBuffer<int> results : register(u0, space1);
ByteAddressBuffer words;

cbuffer Constants : register(b0) { int scale : packoffset(c0.x); };

enum Colour { Red, Green = 4, Blue };
enum class Size : uint16_t { Small = 1, Large };
typedef struct { int x, y; } Point;
typedef int Row[2];

namespace outer { namespace inner { static const int four = 4; int add(int a, int b = 3) { return a + b; } } }
using namespace outer;

class Counter { int count; void bump() { count += 2; } };
interface Shape { int sides(); };
class Triangle : Shape { int sides() { return 3; } };

int later(int x);
_Static_assert(sizeof(Point) == 8, "a point is two words");

#pragma pack_matrix(row_major)
struct ByRows { int2x2 m; };
#pragma pack_matrix(column_major)
struct ByColumns { int2x2 m; };

inline void fill(out Row row) { row[0] = 5; row[1] = 6; }

[RootSignature("UAV(u0)")]
[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    Point p = { 1, 2 };
    Counter counter = { 6 };
    counter.bump();
    Row row;
    fill(row);
    Triangle shape;
    int found[] = {
        scale, Blue, (int)Size::Small, p.y, inner::four, outer::inner::add(4), row[1], counter.count,
        shape.sides(), words.Load<ByRows>(0).m[0][1], words.Load<ByColumns>(0).m[0][1], later(10)
    };
    [unroll] for (int i = 0; i < 12; ++i)
        results[i] = found[i];
}

int later(int x) { return x + 1; }
