// Stands in for NVIDIA's driver. It keeps the API's rules, tells what it is asked to do, and does
// for every kernel what fill.slang would. MOCK_CUDA names something to go wrong.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, LAUNCH_FAILED = 719 };
enum { MAJOR = 75, MINOR = 76, SHARED_OPT_IN = 97, MAX_DYNAMIC_SHARED = 8 };

typedef struct {
    uint32_t first[4], groups[3], buffer_count, uniforms[4];
    struct { uint32_t *address; uint64_t bytes; } buffers[2];
} Block;

static int started, holds, live, launched, shared_limit = 48 << 10;
static _Thread_local void *current;

static int is(const char *trouble) { return getenv("MOCK_CUDA") && !strcmp(getenv("MOCK_CUDA"), trouble); }
static void enter(void) { assert(holds && current == &holds); }

int cuInit(unsigned flags) { started = !flags; return is("absent") ? NO_DEVICE : OK; }
int cuGetErrorString(int error, const char **text) { *text = error == NO_DEVICE ? "no device" : "it broke"; return OK; }
int cuDeviceGet(int *device, int ordinal) { assert(started); *device = ordinal; return OK; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Mock %d", device); return OK; }
int cuDevicePrimaryCtxRetain(void **context, int device) { holds++; *context = &holds; return OK; }
int cuDevicePrimaryCtxRelease_v2(int device) { holds--; fprintf(stderr, "release, with %d left\n", live); return OK; }
int cuCtxSetCurrent(void *context) { current = context; return OK; }
int cuCtxSynchronize(void) { enter(); return launched && is("fault") ? LAUNCH_FAILED : OK; }

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    assert(attribute == MAJOR || attribute == MINOR || attribute == SHARED_OPT_IN);
    *value = attribute == MAJOR ? (is("old") ? 6 : 8) : attribute == MINOR ? 1 : (is("small") ? 64 : 99) << 10;
    return OK;
}

int cuMemAlloc_v2(void **address, size_t bytes)
{
    enter();
    if (bytes == 0 || is("full"))
        return bytes ? OUT_OF_MEMORY : INVALID_VALUE;
    *address = malloc(bytes);
    live++;
    return OK;
}

int cuMemFree_v2(void *address) { enter(); free(address); live--; return OK; }

static int copy(const char *what, void *to, const void *from, size_t bytes)
{
    enter();
    fprintf(stderr, "%s %zu\n", what, bytes);
    memcpy(to, from, bytes);
    return OK;
}

int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return copy("upload", to, from, bytes); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return copy("download", to, from, bytes); }

int cuModuleLoadData(void **module, const char *ptx) { enter(); *module = strdup(ptx); live++; return OK; }
int cuModuleUnload(void *module) { return cuMemFree_v2(module); }

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = strstr(module, name);
    return *function ? OK : INVALID_VALUE;
}

int cuFuncSetAttribute(void *function, int attribute, int value)
{
    assert(attribute == MAX_DYNAMIC_SHARED);
    shared_limit = value;
    return OK;
}

int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                   unsigned depth, unsigned shared, void *stream, void **params, void **extra)
{
    enter();
    if (y > 65535 || z > 65535 || shared > (unsigned)shared_limit || extra)
        return INVALID_VALUE;
    const Block *head = params[0], *whole = *(Block **)params[1];
    assert(atoi(strstr(function, "_param_0[") + 9) == sizeof(Block));
    assert(!memcmp(head->groups, whole->groups, sizeof(Block) - sizeof head->first));
    fprintf(stderr, "launch %ux%ux%u from y=%u of %u, %u threads, %u shared\n", x, y, z, head->first[1],
            head->groups[1], width * height * depth, shared);
    for (uint64_t i = 0; i < head->buffers[0].bytes / 4; i++)
        head->buffers[0].address[i] = head->uniforms[0];
    launched = 1;
    return OK;
}
