// A float sum is as accurate as NumPy's.
// run:
// devices: cpu
// prints: accurate
import arrays;

// The worst of NumPy's three sums is out by 1.49e-7 of itself, and that of a plain loop by 1e-2.
int counts[3] = { 300000, 1000000, 1048576 };
double worst = 0;
for (int k = 0; k < 3; k++)
    worst = max(worst, abs(double(sum(full(counts[k], 0.1))) / (counts[k] * double(0.1f)) - 1));
if (worst < 1.49e-7)
    printf("accurate\n");
