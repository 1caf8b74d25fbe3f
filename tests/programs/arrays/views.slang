// Slices, transposes and reshapes. The expected values are NumPy's.
// run:
import arrays;

let a = reshape(iota(12), 3, -1);

print(a);
// prints: [[0, 1, 2, 3],
// prints:  [4, 5, 6, 7],
// prints:  [8, 9, 10, 11]]
print(flatten(transpose(a)));
// prints: [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11]
print(flatten(a.slice(1, 99).sliceAlong(-1, -3, 4, 2)));
// prints: [5, 7, 9, 11]
print(a.slice(2, 1).column(0));
// prints: []
print(concat(a.row(2), reverse(a.column(1))));
// prints: [8, 9, 10, 11, 9, 5, 1]
print(flatten(concat(a, a * 10, 1).slice(0, 1)));
// prints: [0, 1, 2, 3, 0, 10, 20, 30]

let cube = reshape(a, 2, 3, 2);
printf("%d %d %d %lld\n", cube[1, 0, 1], transpose(cube, 0, 2)[1, 2, 0], cube.size(-2), cube.count());
// prints: 7 5 3 12

int picks[3] = { 2, 0, 2 };
print(gather(a, asArray(picks)).column(3));
// prints: [11, 3, 11]

var b = linspace(0.0, 1.0, 5);
let before = b;
b[1] = 7;
print(b);
print(before);
// prints: [0, 7, 0.5, 0.75, 1]
// prints: [0, 0.25, 0.5, 0.75, 1]
