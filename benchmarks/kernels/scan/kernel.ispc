#define RUN 1024
#define SPAN 65536

// A scan across the lanes by shifts, with the total so far carried from vector to vector.
task void span(uniform const int values[], uniform int totals[], uniform int n)
{
    uniform int end = min((uniform int)(taskIndex + 1) * SPAN, n);
    for (uniform int first = taskIndex * SPAN; first < end; first += RUN) {
        int carried = 0;
        for (uniform int i = first; i < first + RUN; i += programCount) {
            int sum = values[i + programIndex];
            #pragma unroll
            for (uniform int step = 1; step < programCount; step <<= 1)
                sum += shift(sum, -step);
            totals[i + programIndex] = sum + carried;
            carried += broadcast(sum, programCount - 1);
        }
    }
}

export void run(uniform const int values[], uniform int totals[], uniform int fours)
{
    launch[(4 * fours + SPAN - 1) / SPAN] span(values, totals, 4 * fours);
}
