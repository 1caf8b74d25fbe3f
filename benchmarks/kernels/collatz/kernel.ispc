#define SPAN 4096

typedef unsigned int32 Word;

task void span(uniform const Word starts[], uniform int lengths[], uniform int n)
{
    uniform int first = taskIndex * SPAN;
    foreach (i = first ... min(first + SPAN, n)) {
        int steps = 0;
        for (Word x = starts[i]; x > 1; steps++)
            x = select((x & 1) == 0, (int)(x >> 1), (int)(3 * x + 1));
        lengths[i] = steps;
    }
}

export void run(uniform const Word starts[], uniform int lengths[], uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(starts, lengths, n);
}
