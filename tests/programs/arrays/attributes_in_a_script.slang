// A statement at file scope may have attributes, as a declaration may.
// run:
// prints: 6
[noinline]
int twice(int x) { return 2 * x; }

int sum = 0;
[loop]
for (int i = 0; i < 3; i++)
    sum += twice(i);
printf("%d\n", sum);
