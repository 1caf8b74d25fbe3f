#define RUN 512
#define SPAN 16384

typedef unsigned int32 Word;

// The same network: whole vectors are exchanged for long strides, and lanes for short ones.
static inline void sortRun(uniform Word run[])
{
    for (uniform int size = 2; size <= RUN; size <<= 1) {
        uniform int stride = size >> 1;
        for (; stride >= programCount; stride >>= 1)
            for (uniform int block = 0; block < RUN; block += 2 * stride)
                for (uniform int i = block; i < block + stride; i += programCount) {
                    Word a = run[i + programIndex], b = run[i + stride + programIndex];
                    uniform int less = (i & size) == 0 ? i : i + stride;
                    run[less + programIndex] = min(a, b);
                    run[(less ^ stride) + programIndex] = max(a, b);
                }
        for (uniform int i = 0; i < RUN; i += programCount) {
            Word key = run[i + programIndex];
            bool rises = ((i + programIndex) & size) == 0;
            #pragma unroll
            for (uniform int step = programCount / 2; step > 0; step >>= 1)
                if (step <= stride) {
                    Word other = shuffle((int)key, programIndex ^ step);
                    key = rises == ((programIndex & step) == 0) ? min(key, other) : max(key, other);
                }
            run[i + programIndex] = key;
        }
    }
}

task void span(uniform Word keys[], uniform int n)
{
    uniform int end = min((uniform int)(taskIndex + 1) * SPAN, n);
    for (uniform int first = taskIndex * SPAN; first < end; first += RUN)
        sortRun(keys + first);
}

export void run(uniform Word keys[], uniform int n)
{
    launch[(n + SPAN - 1) / SPAN] span(keys, n);
}
