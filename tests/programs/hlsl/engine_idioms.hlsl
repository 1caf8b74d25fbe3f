// What engines count on: overloads on minimum precision, constants with no value, and the variable
// of a loop after that loop. A `RayDesc` is a plain struct.
// run: --groups 1 --zeros results=8
// expect results = [6, 8, 0, 10, 3, 12, 9, 5]

RWStructuredBuffer<float> results;

min16float twice(min16float x) { return 2 * x; }
float twice(float x) { return x + x; }
float first(Buffer<min16float> values) { return values[0]; }
float first(Buffer<float> values) { return values[0]; }

struct Squares
{
    float operator[](uint index) { return index * index + 1; }
};
static const Squares squares;
static const float nothing;

[numthreads(1, 1, 1)]
void main()
{
    results[0] = twice(3.0f);
    results[1] = twice((min16float)4);
    results[2] = nothing;
    results[3] = squares[3];

    for (uint i = 0; i < 3; i++) {}
    results[4] = i;
    for (i = 3; i < 6; i++)
        results[5] += i;

    // A name that is declared further out keeps its meaning, as HLSL 2021 has it.
    int j = 9;
    {
        for (int j = 0; j < 2; j++) {}
        results[6] = j;
    }

    RayDesc ray = { float3(1, 0, 0), 0.0, float3(2, 0, 0), 2.0 };
    results[7] = ray.Origin.x + ray.TMax * ray.Direction.x;
}
