/* What a library that `raddle build` has made has in place of Raddle: the table of functions that
   host code calls, over `malloc` and the threads of workers.c, which comes before this file.
   After it come calls.c, and the tables and the functions of the program itself. */

enum { OK, FAILED, OUT_OF_MEMORY, BAD_ARGUMENT, OLD_CPU, TOO_WIDE };
enum { LOG_WORDS = 1 << 20, RECORD_HEADER = 4, MAX_NARROW = INT32_MAX - 0x10000 };

typedef struct {
    /* `OK` for what is to be printed, or else the error that it is. */
    int status;
    /* For each argument, how many words of the log it takes, as a digit. */
    const char *widths;
    void (*write)(FILE *out, const uint64_t *arguments);
} Message;

typedef struct {
    Code *code;
    uint32_t group[3], tile[3];
    /* The axis of a launch that the code has in the place of x. */
    int leading_axis;
    uint64_t tile_cost, scratch_bytes;
    int in_order, has_log;
    uint32_t log_slot;
    const Message *const *messages;
} Kernel;

/* One compilation of an entry point. Without kernels to launch or host code, `entry` is a kernel. */
typedef struct {
    Kernel entry;
    int is_host_code;
    const Kernel *launched;
} Variant;

typedef struct {
    Buffer buffer;
    /* The caller's buffers have none. */
    uint32_t owners;
} Memory;

typedef struct {
    /* Where the elements go, if they are one plain value, or else their address. */
    void *destination;
    int64_t *shape;
    uint32_t rank;
    uint64_t element_bytes;
    uint32_t memory;
} Output;

typedef struct Run Run;
typedef uint64_t Service(Run *run, uint32_t immediate, const uint64_t *operands, uint32_t count);

struct Run {
    /* Host code reads these two. */
    uint64_t status;
    Service *services[9];

    const Variant *variant;
    int is_wide;
    const void *uniforms;
    uint64_t uniform_bytes;
    /* By id. Those before `first_own` are no memory, the caller's buffers and the log. */
    Memory *memories;
    uint32_t first_own, count;
    Output *outputs;
    uint32_t *log;
    /* A run that is repeated wide has printed some of its messages already. */
    uint64_t prints, printed;
};

static _Thread_local char last_error[1024];

__attribute__((format(printf, 2, 3))) static int fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

/* Machines differ in the sign that they give a NaN, so none is printed. */
static inline double without_nan_sign(double real) { return real == real ? real : __builtin_nan(""); }

#define FROM_BITS(name, Real, Bits) \
    static inline double name(Bits bits) { return without_nan_sign((union { Bits bits; Real real; }){bits}.real); }
FROM_BITS(from_float, float, uint32_t)
FROM_BITS(from_double, double, uint64_t)

static inline double from_half(uint32_t bits) {
    uint32_t sign = bits >> 15 << 31, rest = (bits & 0x7fff) << 13;
    return (bits & 0x7c00) == 0x7c00 ? from_float(sign | 0x7f800000 | rest) : from_float(sign | rest) * 0x1p112;
}

/* As UTF-8. A negative width pads it on the right. */
static inline void put_character(FILE *out, uint32_t code, int width) {
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = 0xfffd;
    int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);
    fprintf(out, "%*s", width > 1 ? width - 1 : 0, "");
    fputc(more ? 0xff80 >> more | code >> 6 * more : code, out);
    while (more-- > 0)
        fputc(0x80 | (code >> 6 * more & 0x3f), out);
    fprintf(out, "%*s", width < -1 ? -width - 1 : 0, "");
}

static uint64_t run_out_of_memory(Run *run, uint64_t bytes) {
    run->status = fail(OUT_OF_MEMORY, "cannot allocate %llu bytes of memory", (unsigned long long)bytes);
    return 0;
}

/* Memory with no owner is kept for the next array of its size, until one of another size is needed. */
static uint64_t allocate(Run *run, uint32_t element_bytes, const uint64_t *sizes, uint32_t rank) {
    uint64_t bytes = element_bytes;
    for (uint32_t axis = 0; axis < rank; axis++)
        bytes = times(bytes, sizes[axis]);
    if (bytes > MAX_NARROW && !run->is_wide)
        return run->status = TOO_WIDE, 0;
    for (uint32_t id = run->first_own; id < run->count; id++) {
        Memory *memory = &run->memories[id];
        if (memory->owners == 0 && memory->buffer.address && memory->buffer.bytes == bytes)
            return memory->owners = 1, id;
    }
    uint32_t vacant = run->count;
    for (uint32_t id = run->first_own; id < run->count; id++) {
        if (run->memories[id].owners == 0) {
            free(run->memories[id].buffer.address);
            run->memories[vacant = id].buffer.address = NULL;
        }
    }
    if (vacant == run->count) {
        Memory *more = realloc(run->memories, (run->count + 1) * sizeof *more);
        if (!more)
            return run_out_of_memory(run, bytes);
        run->memories = more;
        run->count++;
    }
    run->memories[vacant] = (Memory){{aligned(bytes), bytes}, 1};
    return run->memories[vacant].buffer.address ? vacant : run_out_of_memory(run, bytes);
}

static Memory *memory_of(Run *run, uint64_t id) { return &run->memories[id < run->count ? id : 0]; }

#define SERVICE(name) \
    static uint64_t name(Run *run, __attribute__((unused)) uint32_t immediate, const uint64_t *operands, __attribute__((unused)) uint32_t count)

SERVICE(retain) { return memory_of(run, operands[0])->owners++; }

SERVICE(release) { return memory_of(run, operands[0])->owners--; }

SERVICE(size) { return memory_of(run, operands[0])->buffer.bytes; }

SERVICE(copy_out) {
    if (operands[3] > 0)
        memcpy((void *)operands[2], (char *)memory_of(run, operands[0])->buffer.address + operands[1], operands[3]);
    return 0;
}

SERVICE(copy_in) {
    if (operands[3] > 0)
        memcpy((char *)memory_of(run, operands[0])->buffer.address + operands[1], (void *)operands[2], operands[3]);
    return 0;
}

static void deliver(Run *run, const Message *message, const uint64_t *arguments) {
    if (message->status == OK) {
        if (run->prints++ >= run->printed)
            message->write(stdout, arguments);
    } else if (run->status == OK) {
        run->status = fail(message->status, "the program failed");
        FILE *text = fmemopen(last_error, sizeof last_error - 1, "w");
        if (text) {
            message->write(text, arguments);
            fclose(text);
        }
    }
}

SERVICE(print) {
    deliver(run, run->variant->entry.messages[immediate], operands);
    return 0;
}

/* By thread, with x counting fastest, and then in the order of sending. */
static int compare_records(const void *first, const void *second) {
    const uint32_t *a = *(const uint32_t *const *)first, *b = *(const uint32_t *const *)second;
    for (int axis = 3; axis > 0; axis--)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return (a > b) - (a < b);
}

static void deliver_record(Run *run, const Message *message, const uint32_t *words) {
    uint64_t arguments[strlen(message->widths) + 1], *argument = arguments;
    for (const char *width = message->widths; *width; words += *width++ - '0')
        *argument++ = *width == '2' ? words[0] | (uint64_t)words[1] << 32 : words[0];
    deliver(run, message, arguments);
}

/* Adds to the error that the first of these records has just caused how often it came, and where. */
static void tell_threads(const Kernel *kernel, const uint32_t *const *records, size_t count) {
    const uint32_t *first = records[0];
    size_t alike = 0, length = strlen(last_error);
    for (size_t at = 0; at < count; at++)
        alike += kernel->messages[*records[at]] == kernel->messages[*first];
    char times[40] = "once";
    if (alike > 1)
        snprintf(times, sizeof times, "%zu times, first", alike);
    snprintf(last_error + length, sizeof last_error - length, "\nthis happened %s in thread (%u, %u, %u)", times, first[1], first[2], first[3]);
}

static void read_log(Run *run, const Kernel *kernel) {
    const uint32_t *log = run->log, *end = log + least(1 + (uint64_t)log[0], LOG_WORDS);
    const uint32_t **records = malloc((end - log) * sizeof *records);
    size_t count = 0;
    for (const uint32_t *record = log + 1, *next; records && record < end; record = next) {
        next = record + RECORD_HEADER;
        for (const char *width = kernel->messages[*record]->widths; *width; width++)
            next += *width - '0';
        if (next <= end)
            records[count++] = record;
    }
    if (!records)
        return (void)run_out_of_memory(run, (end - log) * sizeof *records);
    qsort(records, count, sizeof *records, compare_records);
    for (size_t at = 0; at < count; at++) {
        const uint64_t before = run->status;
        deliver_record(run, kernel->messages[*records[at]], records[at] + RECORD_HEADER);
        if (run->status != before)
            tell_threads(kernel, records + at, count - at);
    }
    if (log[0] >= LOG_WORDS && run->status == OK)
        run->status = fail(FAILED, "one launch sent more than %d bytes of messages, and some were lost", 4 * LOG_WORDS);
    free(records);
}

/* `buffers` has room for the log. */
static void run_kernel(Run *run, const Kernel *kernel, const uint32_t *given, const void *uniforms,
                       Buffer *buffers, uint32_t count) {
    uint32_t groups[3] = {given[0], given[1], given[2]};
    groups[0] = given[kernel->leading_axis];
    groups[kernel->leading_axis] = given[0];
    uint64_t tiles[3];
    for (int axis = 0; axis < 3; axis++)
        tiles[axis] = ((uint64_t)groups[axis] * kernel->group[axis] + kernel->tile[axis] - 1) / kernel->tile[axis];
    buffers[kernel->log_slot] = (Buffer){0};
    if (kernel->has_log) {
        if (!run->log && !(run->log = malloc(4 * LOG_WORDS)))
            return (void)run_out_of_memory(run, 4 * LOG_WORDS);
        run->log[0] = 0;
        buffers[kernel->log_slot] = (Buffer){run->log, 4 * LOG_WORDS};
    }
    Job job = {.code = kernel->code, .uniforms = uniforms, .buffers = buffers,
               .launch = {.sizes = {groups[0], groups[1], groups[2], count}, .stop = ""},
               .width = tiles[0], .height = tiles[1], .tiles = times(times(tiles[0], tiles[1]), tiles[2]),
               .scratch_bytes = kernel->scratch_bytes};
    if (!run_tiles(&job, kernel->tile_cost, kernel->in_order))
        run_out_of_memory(run, kernel->scratch_bytes);
    else if (kernel->has_log && run->log[0] > 0)
        read_log(run, kernel);
}

SERVICE(launch) {
    const Kernel *kernel = &run->variant->launched[immediate];
    uint32_t groups[3] = {operands[0], operands[1], operands[2]}, scalars = count - 3 - kernel->log_slot;
    uint64_t uniforms[scalars + run->uniform_bytes / 8 + 1];
    memcpy(uniforms, operands + 3, 8 * scalars);
    memcpy(uniforms + scalars, run->uniforms, run->uniform_bytes);
    Buffer buffers[kernel->log_slot + 1];
    for (uint32_t slot = 0; slot < kernel->log_slot; slot++)
        buffers[slot] = memory_of(run, operands[3 + scalars + slot])->buffer;
    run_kernel(run, kernel, groups, uniforms, buffers, kernel->log_slot + 1);
    return 0;
}

SERVICE(output) {
    Output *output = &run->outputs[immediate];
    output->memory = operands[0];
    for (uint32_t axis = 0; axis < output->rank; axis++)
        output->shape[axis] = operands[1 + axis];
    return retain(run, 0, operands, 1);
}

/* Gives the caller an output's memory, or a copy if that is an input or another output too. */
static void hand_over(Run *run, const Output *output) {
    Memory *memory = memory_of(run, output->memory);
    uint64_t bytes = output->element_bytes;
    for (uint32_t axis = 0; axis < output->rank; axis++)
        bytes *= output->shape[axis];
    void *elements = output->destination;
    if (output->rank > 0 && output->memory >= run->first_own && --memory->owners == 0) {
        elements = memory->buffer.address;
        memory->buffer.address = NULL;
    } else if (output->rank > 0 && !(elements = aligned(bytes))) {
        run_out_of_memory(run, bytes);
    } else if (bytes > 0) {
        memcpy(elements, memory->buffer.address, bytes);
    }
    if (output->rank > 0)
        memcpy(output->destination, &elements, sizeof elements);
}
