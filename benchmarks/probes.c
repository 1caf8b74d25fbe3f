/* The least that the machine needs to move some bytes, or to do some arithmetic, on all its cores. */
#include <math.h>
#include <omp.h>
#include <stdint.h>

#if defined(__AVX512F__)
#include <immintrin.h>
enum { WIDTH = 64, CHAINS = 24 };
#define STREAM(at, value) _mm512_stream_ps((float *)(at), value)
#elif defined(__AVX__)
#include <immintrin.h>
enum { WIDTH = 32, CHAINS = 12 };
#define STREAM(at, value) _mm256_stream_ps((float *)(at), value)
#else
enum { WIDTH = 16, CHAINS = 12 };
#define STREAM(at, value) (*(at) = (value))
#endif

enum { LANES = WIDTH / 4 };
typedef float Floats __attribute__((vector_size(WIDTH)));
typedef int32_t Words __attribute__((vector_size(WIDTH)));

/* Makes a value needed and unknown, at the cost of no instruction. */
#ifdef __x86_64__
#define KEEP(value) __asm__ volatile("" : "+v"(value))
#else
#define KEEP(value) __asm__ volatile("" : "+w"(value))
#endif

typedef enum { READ, WRITE, UPDATE, WRITE_PAST_CACHE } Use;
typedef struct { Floats *start; int64_t bytes, use; } Buffer;

static inline void touch(Floats *at, Floats *end, Use use) {
    Floats value = {0};
    switch (use) {
    case READ: for (; at < end; at++) { value = *at; KEEP(value); } break;
    case WRITE: for (; at < end; at++) { KEEP(value); *at = value; } break;
    case UPDATE: for (; at < end; at++) { value = *at; KEEP(value); *at = value; } break;
    case WRITE_PAST_CACHE: for (; at < end; at++) STREAM(at, value); break;
    }
}

/* Goes through all the buffers abreast, in `steps` steps, which the cores share. */
void sweep(const Buffer *buffers, int count, int64_t steps) {
    int64_t pace[count]; /* Vectors to a step, with 20 bits of fraction. */
    for (int i = 0; i < count; i++)
        pace[i] = (buffers[i].bytes / WIDTH << 20) / steps;
#pragma omp parallel for schedule(static)
    for (int64_t step = 0; step < steps; step++)
        for (int i = 0; i < count; i++) {
            Floats *start = buffers[i].start;
            touch(start + (step * pace[i] >> 20), start + ((step + 1) * pace[i] >> 20), buffers[i].use);
        }
}

static inline Floats root(Floats x) {
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrtf(x[lane]);
    return x;
}

/* Defines a function that does `step` to chains of independent values, and counts the operations. */
#define PEAK(name, step)                                      \
    double name(int rounds) {                                 \
        _Pragma("omp parallel") {                             \
            Floats chains[CHAINS], one = (Floats){0} + 1;     \
            KEEP(one);                                        \
            _Pragma("GCC unroll 24")                          \
            for (int i = 0; i < CHAINS; i++)                  \
                chains[i] = one;                              \
            for (int round = 0; round < rounds; round++)      \
                _Pragma("GCC unroll 24")                      \
                for (int i = 0; i < CHAINS; i++) {            \
                    Floats x = chains[i];                     \
                    x = step;                                 \
                    KEEP(x);                                  \
                    chains[i] = x;                            \
                }                                             \
        }                                                     \
        return (double)rounds * CHAINS * LANES * omp_get_max_threads(); \
    }

PEAK(integers, (Floats)((Words)x + (Words)one))
PEAK(floats, i % 2 ? x + one : x * one + one)
PEAK(multiplies, x * one + one)
PEAK(divisions, x / one)
PEAK(roots, root(x))
