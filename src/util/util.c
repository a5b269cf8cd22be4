#include "util/util.h"

#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

void *wj_require_memory(void *memory) {
    if (!memory)
        wj_give_up("out of host memory");
    return memory;
}

void *wj_allocate(size_t count, size_t size) {
    return wj_require_memory(calloc(WJ_MAX(count, 1), size));
}

void *wj_reallocate(void *memory, size_t count, size_t size) {
    return wj_require_memory(reallocarray(memory, WJ_MAX(count, 1), size));
}

void *wj_allocate_aligned(size_t alignment, size_t bytes, const char *purpose) {
    void *memory = aligned_alloc(alignment, bytes);
    if (!memory)
        wj_give_up("the host has no memory left for %s", purpose);
    return memory;
}

char *wj_copy_text(const char *text) {
    return wj_require_memory(strdup(text));
}

void wj_make_folders(const char *path, unsigned mode) {
    char *parent = wj_copy_text(path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(parent, mode);
        *slash = '/';
    }
    mkdir(path, mode);
    free(parent);
}

uint64_t wj_largest_file(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

uint64_t wj_read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t wj_now(void) {
    return wj_read_clock(CLOCK_MONOTONIC);
}

uint64_t wj_cpu_time(void) {
    return wj_read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

char *wj_format(const char *format, ...) {
    va_list arguments;
    char *text = NULL;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        wj_give_up("out of host memory");
    return text;
}

void *wj_reserve(size_t bytes, const char *purpose) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        wj_give_up("cannot reserve %zu bytes for %s: %m", bytes, purpose);
    madvise(memory, bytes, MADV_NOHUGEPAGE); // Most of it may never be touched.
    return memory;
}

void wj_fill(uint8_t *bytes, uint32_t pattern, uint64_t size) {
    if (pattern == (pattern & 0xff) * 0x01010101U) {
        memset(bytes, (int)(pattern & 0xff), size);
        return;
    }
    uint8_t block[256];
    for (unsigned i = 0; i < sizeof block; i++)
        block[i] = (uint8_t)(pattern >> i % 4 * 8);
    for (; size >= sizeof block; size -= sizeof block, bytes += sizeof block)
        memcpy(bytes, block, sizeof block);
    memcpy(bytes, block, size);
}
