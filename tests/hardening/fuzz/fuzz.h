// What the fuzzers share.
#pragma once

#include "util/log.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : wj_fatal("this is false: %s", #condition))

typedef struct {
    const uint8_t *data;
    size_t size;
} input;

// Past the input's end come zeros.
static inline void take(input *from, void *to, size_t size) {
    size_t present = WJ_MIN(size, from->size);
    memset(to, 0, size);
    memcpy(to, from->data, present);
    *from = (input){from->data + present, from->size - present};
}

static inline unsigned take_byte(input *from) {
    uint8_t byte;
    take(from, &byte, sizeof byte);
    return byte;
}

// The path of a file that holds the input, until the next call.
static inline const char *as_file(input contents) {
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd = memfd_create("input", 0));
    REQUIRE(ftruncate(fd, 0) == 0);
    REQUIRE(pwrite(fd, contents.data, contents.size, 0) == (ssize_t)contents.size);
    return path;
}

// Whole pages between forbidden ones, which also stop the accesses that no sanitizer sees.
static inline uint8_t *fenced_memory(size_t size) {
    const size_t fence = (size_t)8 << 30;
    uint8_t *all = mmap(NULL, size + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(all != MAP_FAILED && mprotect(all + fence, size, PROT_READ | PROT_WRITE) == 0);
    return all + fence;
}
