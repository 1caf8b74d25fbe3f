// Sizes past 31 bits. The program starts again with 64-bit indices, and prints each line once.
// run:
// devices: cpu
// prints: before
// prints: 4999999999 1100000000
import arrays;

printf("before\n");
let numbers = tabulate(5000000000, (int64_t i) => i);
printf("%lld %lld\n", numbers[numbers.size64() - 1], sum(numbers.slice(0, 2200000000) & 1));
