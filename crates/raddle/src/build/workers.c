/* Shares the tiles of a launch among threads, in a library that `raddle build` has made.
   The caller starts at once, and helpers join in as they wake. */

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, MAX_WORKERS = 1024, CYCLES_PER_WORKER = 100000, CYCLES_PER_CHUNK = 20000 };
/* How often an idle helper looks for another launch before it sleeps. */
enum { PATIENCE = 1 << 16 };

typedef struct {
    void *address;
    uint64_t bytes;
} Buffer;

typedef struct {
    /* The groups on each axis, and then the number of buffers. */
    uint32_t sizes[4];
    /* Code ends early once this byte is set, which here it never is. */
    const char *stop;
} Launch;

typedef void Code(const void *uniforms, const void *buffers, const Launch *launch, void *scratch,
                  uint32_t x_begin, uint32_t x_end, uint32_t y, uint32_t z);

typedef struct {
    Code *code;
    const void *uniforms;
    const Buffer *buffers;
    Launch launch;
    uint64_t width, height, tiles, chunk, scratch_bytes;
    _Atomic uint64_t next;
} Job;

static struct {
    /* Held by the one caller whose job the helpers share. Any other runs its job alone. */
    pthread_mutex_t owner;
    pthread_mutex_t lock;
    pthread_cond_t posted;
    pthread_t helpers[MAX_WORKERS];
    int started;
    _Atomic int wanted, closing, seats, inside, asleep, callers_core;
    Job *_Atomic job;
} pool = {.owner = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t times(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Memory that `free` takes back. */
static void *aligned(uint64_t bytes) {
    const uint64_t huge_page = 2 << 20, alignment = bytes < 2 * huge_page ? LINE : huge_page;
    void *address = NULL;
    if (bytes > PTRDIFF_MAX || posix_memalign(&address, alignment, bytes ? bytes : 1) != 0)
        return NULL;
    if (alignment == huge_page)
        madvise(address, bytes, MADV_HUGEPAGE);
    return address;
}

/* Says whether it had the memory to take part. */
static int work(Job *job) {
    void *scratch = aligned(job->scratch_bytes);
    for (uint64_t tile; scratch && (tile = atomic_fetch_add(&job->next, job->chunk)) < job->tiles;) {
        for (uint64_t end = least(tile + job->chunk, job->tiles); tile < end;) {
            uint64_t row = tile / job->width, x = tile % job->width;
            uint64_t count = least(job->width - x, end - tile);
            job->code(job->uniforms, job->buffers, &job->launch, scratch, x, x + count, row % job->height, row / job->height);
            tile += count;
        }
    }
    int took_part = scratch != NULL;
    free(scratch);
    return took_part;
}

/* In a virtual machine, Linux often queues a woken thread behind its waker though a core is idle. */
static void make_way(void) {
    int core = sched_getcpu();
    cpu_set_t allowed;
    if (core != pool.callers_core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static void wait_for_seat(void) {
    for (int looks = 0; looks < PATIENCE; looks++)
        if (pool.seats > 0)
            return;
    pthread_mutex_lock(&pool.lock);
    pool.asleep++;
    while (pool.seats <= 0 && !pool.closing)
        pthread_cond_wait(&pool.posted, &pool.lock);
    pool.asleep--;
    pthread_mutex_unlock(&pool.lock);
    make_way();
}

static void *help(void *nothing) {
    make_way();
    for (wait_for_seat(); !pool.closing; wait_for_seat()) {
        /* The caller takes its job away, and then waits until no helper is inside. */
        pool.inside++;
        Job *job = pool.seats-- > 0 ? pool.job : NULL;
        if (job)
            work(job);
        pool.inside--;
    }
    return nothing;
}

static uint64_t worker_count(void) {
    cpu_set_t cores;
    if (pool.wanted <= 0)
        pool.wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return least(pool.wanted, MAX_WORKERS);
}

/* Runs every tile, unless there is no memory to. Tiles that may wait for earlier ones go singly. */
static int run_tiles(Job *job, uint64_t tile_cost, int in_order) {
    uint64_t workers = least(least(times(job->tiles, tile_cost) / CYCLES_PER_WORKER, job->tiles), worker_count());
    if (workers <= 1 || pthread_mutex_trylock(&pool.owner) != 0) {
        job->chunk = job->tiles;
        return work(job);
    }
    job->chunk = in_order ? 1 : least(CYCLES_PER_CHUNK / tile_cost, job->tiles) + job->tiles / (64 * workers) + 1;
    pool.callers_core = sched_getcpu();
    int had_started = pool.started;
    while (pool.started < (int)workers - 1 && pthread_create(&pool.helpers[pool.started], NULL, help, NULL) == 0)
        pool.started++;
    pthread_mutex_lock(&pool.lock);
    pool.job = job;
    pool.seats = workers - 1;
    int wakes = pool.asleep > 0 || pool.started > had_started;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.lock);
    /* A helper that is queued on this core must run, in order to leave it. */
    if (wakes)
        sched_yield();
    int finished = work(job);
    pool.job = NULL;
    pool.seats = 0;
    while (pool.inside > 0)
        sched_yield();
    pthread_mutex_unlock(&pool.owner);
    return finished;
}

/* A child of `fork` has none of its parent's helpers. */
static void forget_helpers(void) {
    pool.owner = pool.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool.posted = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool.started = pool.seats = pool.inside = pool.asleep = 0;
    pool.job = NULL;
}

__attribute__((constructor)) static void open_pool(void) { pthread_atfork(NULL, NULL, forget_helpers); }

/* The helpers must be gone before their code is unloaded. */
__attribute__((destructor)) static void close_pool(void) {
    pthread_mutex_lock(&pool.lock);
    pool.closing = 1;
    pthread_cond_broadcast(&pool.posted);
    pthread_mutex_unlock(&pool.lock);
    while (pool.started > 0)
        pthread_join(pool.helpers[--pool.started], NULL);
}
