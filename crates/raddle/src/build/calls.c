/* Checks what a caller gives to a library's function, and picks the code that suits it.
   It comes after runtime.c. */

enum { POINTER_OFFSET_BITS = 40, MAX_MEMORIES = 1 << 20, MAX_SIDE = 1 << 24, MAX_LEVELS = 25 };

/* All that the caller gives to an entry point. */
typedef struct {
    const uint32_t *groups;
    const void *uniforms;
    uint64_t uniform_bytes;
    /* The program's slots, the log's, and then what its pointer parameters point to. */
    Buffer *buffers;
    uint32_t count;
    /* A `w` or an `r` for each of the program's slots. */
    const char *writable;
    /* What the pointers inside its data point to. */
    const Buffer *memories;
    int64_t memory_count;
    Output *outputs;
    uint32_t output_count;
    int is_wide;
} Call;

static void run_host_code(Run *run, const Call *call) {
    const Kernel *entry = &run->variant->entry;
    run->count = run->first_own = call->count + 1;
    run->memories = calloc(run->count, sizeof(Memory));
    void *scratch = aligned(entry->scratch_bytes);
    if (run->memories && scratch) {
        for (uint32_t slot = 0; slot < call->count; slot++)
            run->memories[slot + 1].buffer = call->buffers[slot];
        entry->code(call->uniforms, run, &(Launch){.stop = ""}, scratch, 0, 0, 0, 0);
        for (uint32_t at = 0; run->status == OK && at < call->output_count; at++)
            hand_over(run, &call->outputs[at]);
        for (uint32_t id = run->first_own; id < run->count; id++)
            free(run->memories[id].buffer.address);
    } else {
        run_out_of_memory(run, entry->scratch_bytes);
    }
    free(scratch);
    free(run->memories);
}

static int overlap(const Call *call) {
    const size_t named = strlen(call->writable);
    /* Comparing every pair of many would take longer than the slower code does. */
    if (call->count > named + 64)
        return 1;
    for (size_t slot = 0; slot < call->count; slot++) {
        for (size_t other = 0; (slot > named || call->writable[slot] == 'w') && other < call->count; other++) {
            Buffer a = call->buffers[slot], b = call->buffers[other];
            uintptr_t from = (uintptr_t)a.address, to = (uintptr_t)b.address;
            if (other != slot && from < to + b.bytes && to < from + a.bytes)
                return 1;
        }
    }
    return 0;
}

/* Which of the instruction sets that the library has code for is the best here, or -1. */
static int instruction_set = -1;

__attribute__((constructor(101))) static void choose_instruction_set(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
#define HAS __builtin_cpu_supports
    int v2 = HAS("sse4.2") && HAS("popcnt"), v3 = v2 && HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2");
    int v4 = v3 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") && HAS("avx512vl");
    instruction_set = v2 + v3 + v4 - 1;
#else
    instruction_set = 0;
#endif
}

/* Each instruction set has a fast variant, and then one for buffers that are huge or overlap.
   Host code may find midway that it needs that one, unless it has the caller's buffers to spoil. */
static int run_variant(const Variant (*variants)[2], const Call *call) {
    uint64_t printed = 0;
    int can_spoil = variants[0][0].is_host_code && (strchr(call->writable, 'w') || call->count > strlen(call->writable) + 1);
    for (int is_wide = call->is_wide || can_spoil || overlap(call);; is_wide = 1) {
        Run run = {.services = {allocate, retain, release, size, copy_out, copy_in, launch, print, output},
                   .variant = &variants[instruction_set][is_wide], .is_wide = is_wide, .printed = printed,
                   .uniforms = call->uniforms, .uniform_bytes = call->uniform_bytes, .outputs = call->outputs};
        if (run.variant->is_host_code)
            run_host_code(&run, call);
        else
            run_kernel(&run, &run.variant->entry, call->groups, call->uniforms, call->buffers, call->count);
        free(run.log);
        if (run.status != TOO_WIDE || is_wide || !run.variant->is_host_code)
            return run.status == TOO_WIDE ? FAILED : run.status;
        printed = run.prints;
    }
}

/* The caller's memories take the slots right after the log's. */
static int enter(const Variant (*variants)[2], const Call *call) {
    if (instruction_set < 0)
        return fail(OLD_CPU, "this CPU is older than x86-64-v2");
    if (call->memory_count == 0)
        return run_variant(variants, call);
    Call whole = *call;
    whole.count += call->memory_count;
    if (!(whole.buffers = malloc(whole.count * sizeof(Buffer))))
        return fail(OUT_OF_MEMORY, "cannot allocate a table of %u memories", whole.count);
    const size_t first = strlen(call->writable) + 1;
    memcpy(whole.buffers, call->buffers, first * sizeof(Buffer));
    memcpy(whole.buffers + first, call->memories, call->memory_count * sizeof(Buffer));
    memcpy(whole.buffers + first + call->memory_count, call->buffers + first, (call->count - first) * sizeof(Buffer));
    int status = run_variant(variants, &whole);
    free(whole.buffers);
    return status;
}

static inline int check_groups(const uint32_t *groups, const uint32_t *group) {
    for (int axis = 0; axis < 3; axis++)
        if ((uint64_t)groups[axis] * group[axis] > UINT32_MAX)
            return fail(BAD_ARGUMENT, "the launch has more than 2^32 threads along one axis");
    return OK;
}

static inline int bind_value(char *place, const char *name, const void *value, size_t bytes) {
    return value ? memcpy(place, value, bytes), OK : fail(BAD_ARGUMENT, "`%s` is null", name);
}

/* An array is null until the call has succeeded. */
static inline int bind_output(Output *place, const char *name, Output output) {
    if (!output.destination || (output.rank > 0 && !output.shape))
        return fail(BAD_ARGUMENT, "the place for `%s` is null", name);
    memset(output.destination, 0, output.rank > 0 ? sizeof(void *) : output.element_bytes);
    *place = output;
    return OK;
}

static inline int bind_buffer(Call *call, uint32_t slot, const char *name, const void *address,
                              uint64_t element_bytes, const int64_t *sizes, uint32_t rank) {
    uint64_t bytes = element_bytes;
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (sizes[axis] < 0)
            return fail(BAD_ARGUMENT, "`%s` has the size %lld", name, (long long)sizes[axis]);
        bytes = times(bytes, sizes[axis]);
        call->is_wide |= sizes[axis] > MAX_NARROW;
    }
    if (bytes > PTRDIFF_MAX || (bytes > 0 && !address))
        return fail(BAD_ARGUMENT, "`%s` is %s", name, address ? "too large" : "null");
    call->is_wide |= bytes > MAX_NARROW;
    call->buffers[slot] = (Buffer){(void *)address, bytes};
    return OK;
}

static inline int check_memories(Call *call) {
    if (call->memory_count < 0 || call->memory_count > MAX_MEMORIES || (call->memory_count > 0 && !call->memories))
        return fail(BAD_ARGUMENT, "`memories` is null, or has a size below 0 or above %d", MAX_MEMORIES);
    for (int64_t at = 0; at < call->memory_count; at++) {
        Buffer memory = call->memories[at];
        if (memory.bytes >> POINTER_OFFSET_BITS || (memory.bytes > 0 && !memory.address))
            return fail(BAD_ARGUMENT, "`memories[%d]` is %s", (int)at, memory.address ? "too large" : "null");
        call->is_wide |= memory.bytes > MAX_NARROW;
    }
    return OK;
}

/* `slot` is where its buffer is until the caller's memories have been put before it. */
static inline void bind_pointer(const Call *call, char *place, uint32_t slot) {
    uint64_t pointer = (uint64_t)(slot + call->memory_count + 1) << POINTER_OFFSET_BITS;
    memcpy(place, &pointer, sizeof pointer);
}

typedef struct {
    int64_t size[3], levels;
    uint64_t texel_bytes;
    /* Whether its third axis shrinks from level to level. */
    int is_volume;
    /* What a kernel reads of each level: its three sizes, and the index of its first texel. */
    uint32_t table[MAX_LEVELS][4];
} Texture;

static inline int bind_texture(Call *call, uint32_t slot, const char *name, const void *address, Texture *texture) {
    /* Sampling reads the nearest texel, so even an empty texture has one. */
    static uint64_t blank[4];
    const int shrinking = texture->is_volume ? 3 : 2;
    int64_t longest = 1, texels = 0;
    uint64_t first_level = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t side = texture->size[axis];
        if (side < 0 || side > MAX_SIDE || (first_level = times(first_level, side)) > 1u << 31)
            return fail(BAD_ARGUMENT, "`%s` must have 0 to %d texels to a side, and at most 2^31 in all", name, MAX_SIDE);
        longest = axis < shrinking && side > longest ? side : longest;
    }
    if (texture->levels < 1 || texture->levels > 64 - __builtin_clzll(longest))
        return fail(BAD_ARGUMENT, "`%s` cannot have %lld mip levels", name, (long long)texture->levels);
    for (int level = 0; level < texture->levels; level++) {
        uint32_t *words = texture->table[level];
        for (int axis = 0; axis < 3; axis++) {
            int64_t side = texture->size[axis], halved = axis < shrinking ? side >> level : side;
            words[axis] = halved ? halved : side > 0;
        }
        words[3] = texels;
        texels += (int64_t)words[0] * words[1] * words[2];
    }
    call->buffers[slot + 1] = (Buffer){texture->table, texture->levels * sizeof *texture->table};
    return bind_buffer(call, slot, name, texels ? address : blank, texture->texel_bytes, &(int64_t){texels ? texels : 1}, 1);
}
