// Arrays of every kind of element, and in every kind of variable.
// run:
import arrays;

interface IShape { float area(); }
struct Square : IShape { float side; float area() { return side * side; } }
struct Disc : IShape { float radius; float area() { return 3 * radius * radius; } }

IShape shape(int i) {
    if (i % 2 == 0)
        return Square(i);
    return Disc(i);
}

printf("%g\n", sum(map(stored(tabulate(4, shape)), (IShape it) => it.area())));
// prints: 34

print(iota(4) > 2);
print(astype<half>(iota(3)) * 2 + sum(full(3000, 1.0h)));
print(full(1, max(tabulate(5, (uint i) => float3(i, -1.0 * i, 2))) + mean(full(4, float3(1, 2, 3)))));
// prints: [false, false, false, true]
// prints: [3000, 3002, 3004]
// prints: [(5, 2, 5)]

let shears = scan(full(3, float2x2(1, 1, 0, 1)), float2x2(1, 0, 0, 1), (float2x2 a, float2x2 b) => mul(a, b));
print(map(shears, (float2x2 shear) => shear[0]));
// prints: [(1, 1), (1, 2), (1, 3)]

T norm<T : __BuiltinFloatingPointType, let R : int>(NDArray<T, R> a) { return sqrt(sum(a * a)); }

printf("%g\n", norm(full(2, 2, 1.0)));
// prints: 2

// A lambda sees a long local array as it is at the time.
float weights[100] = {};
for (int k = 0; k < 3; k++) {
    weights[40 * k] = k + 1;
    printf("%g\n", sum(tabulate(100, (int i) => weights[i])));
}
// prints: 1
// prints: 3
// prints: 6

NDArray<int, 1> lists[3] = { iota(1), iota(2), iota(3) };
Optional<NDArray<int, 1>> longest = none;
for (int k = 0; k < 3; k++) {
    lists[k] += 1;
    if (sum(lists[k]) > 2)
        longest = lists[k];
}
print(longest.value);
// prints: [1, 2, 3]

// Nothing.
print(concat(cumsum(iota(0)), concat(sort(iota(0)), filter(iota(0), (int x) => x > 0))));
print(flatten(matmul(full(2, 0, 1), full(0, 2, 1))));
// prints: []
// prints: [0, 0, 0, 0]
