/* What a program that calls a library once needs: its arguments come from files, and go back there. */

#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program.h"

static void give_up(const char *file) {
    perror(file);
    exit(2);
}

/* The bytes end where their mapping does, so that code which reads past them crashes. */
static char *load(const char *file, size_t bytes) {
    const size_t page = sysconf(_SC_PAGESIZE), room = (bytes + page - 1) / page * page;
    char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + room, page, PROT_NONE) != 0)
        give_up(file);
    FILE *in = fopen(file, "rb");
    if (!in || fread(start + room - bytes, 1, bytes, in) != bytes || fclose(in) != 0)
        give_up(file);
    return start + room - bytes;
}

static void save(const char *file, const void *address, size_t bytes) {
    FILE *out = fopen(file, "wb");
    if (!out || (bytes > 0 && fwrite(address, 1, bytes, out) != bytes) || fclose(out) != 0)
        give_up(file);
}

/* An array that the library has given, which is null after an error. */
static void save_array(const char *file, const void *address, size_t bytes, const int64_t *shape, int rank) {
    for (int axis = 0; axis < rank; axis++)
        bytes *= shape[axis];
    save(file, address, address ? bytes : 0);
}
