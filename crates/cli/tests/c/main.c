/* Calls the library that `raddle build` makes of demo.slang, and checks what it gives. */

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demo.h"

#define CHECK(condition) ((condition) ? (void)0 : (void)(fprintf(stderr, "line %d: %s\n", __LINE__, demo_error()), exit(1)))

enum { LONG = 300001 };
static float x[LONG], y[LONG];

static void *softmax(void *nothing) {
    float *result;
    int64_t shape[1];
    CHECK(demo_softmax(x, LONG, &result, shape) == DEMO_OK && shape[0] == LONG);
    double total = 0;
    for (int i = 0; i < LONG; i++)
        total += exp(x[i]);
    for (int i = 0; i < LONG; i++)
        CHECK(fabs(result[i] * total / exp(x[i]) - 1) < 2e-6);
    demo_free(result);
    return nothing;
}

static void several_callers(void) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, softmax, NULL) == 0);
    softmax(NULL);
    pthread_join(other, NULL);
}

static void shapes(void) {
    int32_t a[] = {1, 2}, b[] = {10, 20, 30}, expected[] = {11, 21, 31, 12, 22, 32}, *sum;
    int64_t shape[2];
    CHECK(demo_add(a, 2, 1, b, 1, 3, &sum, shape) == DEMO_OK && shape[0] == 2 && shape[1] == 3);
    CHECK(memcmp(sum, expected, sizeof expected) == 0);
    demo_free(sum);
    CHECK(demo_add(NULL, 0, 1, b, 1, 3, &sum, shape) == DEMO_OK && shape[0] == 0);
    demo_free(sum);
    CHECK(demo_add(a, 1, 2, b, 1, 3, &sum, shape) == DEMO_FAILED && sum == NULL);
    CHECK(strstr(demo_error(), "demo.slang:9:") && strstr(demo_error(), "(1, 2) and (1, 3)"));
    CHECK(demo_add(a, -1, 2, b, 1, 3, &sum, shape) == DEMO_BAD_ARGUMENT);
    CHECK(demo_add(NULL, 1, 1, b, 1, 3, &sum, shape) == DEMO_BAD_ARGUMENT);
    CHECK(demo_add(a, 1, 1, b, 1, 3, NULL, shape) == DEMO_BAD_ARGUMENT);
}

static void structs(void) {
    demo_Body bodies[] = {{{0, 0, 0}, 1}, {{9, 0, 0}, 20}, {{2, 1, 0}, 300}}, *near;
    demo_float3 centre = {1.5f, 0, 0};
    double mass;
    int32_t calls;
    int64_t count[1];
    CHECK(demo_weigh(bodies, 3, &centre, 6, &mass, &calls, &near, count) == DEMO_OK);
    CHECK(mass == 301 && calls == 7 && count[0] == 2 && near[1].position.y == 1);
    demo_free(near);
}

static void kernel(void) {
    CHECK(demo_saxpy(LONG / 64 + 1, 1, 1, 2, x, LONG, y, LONG - 1) == DEMO_OK);
    CHECK(demo_saxpy(LONG / 64 + 1, 1, 1, 1, y, LONG, y, LONG) == DEMO_OK);
    for (int i = 0; i < LONG; i++)
        CHECK(y[i] == (i < LONG - 1 ? 4 * x[i] : 0));
    float negative = -1;
    CHECK(demo_saxpy(1, 1, 1, 2, &negative, 1, y, 1) == DEMO_FAILED && strstr(demo_error(), "assertion failed"));
}

/* It is built for rgba8unorm with mips, and for a sampler that takes the nearest texel and wraps. */
static void textures(void) {
    uint32_t picture[] = {0x01020304, 0x11121314, 0x21222324, 0x31323334, 0x41424344}, shaded[3 * 2];
    CHECK(demo_shade(1, 1, 1, picture, 2, 2, 2, shaded, 3, 2, 0) == DEMO_OK);
    for (int i = 0; i < 6; i++)
        CHECK(shaded[i] == picture[i / 3 * 2 + i % 3 % 2]);
    CHECK(demo_shade(1, 1, 1, picture, 2, 2, 2, shaded, 3, 2, 1) == DEMO_OK && shaded[5] == picture[4]);
    CHECK(demo_shade(1, 1, 1, NULL, 0, 0, 1, shaded, 3, 2, 0) == DEMO_OK && shaded[5] == 0);
    CHECK(demo_shade(1, 1, 1, picture, 2, 2, 3, shaded, 3, 2, 0) == DEMO_BAD_ARGUMENT);
    CHECK(demo_shade(1, 1, 1, picture, 2, -2, 1, shaded, 3, 2, 0) == DEMO_BAD_ARGUMENT);
    CHECK(demo_shade(1, 1, 1, NULL, 2, 2, 1, shaded, 3, 2, 0) == DEMO_BAD_ARGUMENT);
}

static void pointers(void) {
    demo_Link near[] = {{4, 0}, {2, DEMO_WALK_POINTER(1)}}, far = {3, DEMO_WALK_POINTER(0)};
    demo_Link first = {1, DEMO_WALK_POINTER(0) + sizeof(demo_Link)};
    demo_Memory memories[] = {{near, sizeof near}, {&far, sizeof far}};
    int32_t values[] = {0, 0, 0, 0};
    CHECK(demo_walk(1, 1, 1, &first, values, 3, memories, 2) == DEMO_OK);
    CHECK(values[0] == 1 && values[1] == 2 && values[2] == 3 && values[3] == 0);
    CHECK(demo_walk(1, 1, 1, &first, values, 4, memories, 2) == DEMO_OK && values[3] == 4);
    CHECK(demo_walk(1, 1, 1, &first, values, 4, NULL, 2) == DEMO_BAD_ARGUMENT);
}

int main(void) {
    for (int i = 0; i < LONG; i++)
        x[i] = i % 1000 / 100.0f;
    for (int workers = 0; workers < 5; workers++) {
        demo_set_workers(workers);
        several_callers();
    }
    shapes();
    structs();
    kernel();
    textures();
    pointers();
    int64_t last;
    CHECK(demo_last(1000, &last) == DEMO_OK && last == 999);
    CHECK(demo_last(2200000000, &last) == DEMO_OK && last == 2199999999);
    return 0;
}
