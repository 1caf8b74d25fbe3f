// Numbers of other widths sort by their values.
// run:
// devices: cpu, check, cuda
import arrays;

int wrongIn<T : __BuiltinArithmeticType>(T scale, int shift) {
    let shuffled = tabulate(600, (int i) => T(i * 7919 % 600 / 3 - shift) * scale);
    return countTrue(sort(shuffled) != tabulate(600, (int i) => T(i / 3 - shift) * scale));
}

printf("%d %d %d\n", wrongIn(int8_t(1), 100), wrongIn(uint16_t(300), 0), wrongIn(half(0.25), 100));
printf("%d %d\n", wrongIn(int64_t(1) << 40, 100), wrongIn(double(0.1), 100));
// prints: 0 0 0
// prints: 0 0
