#include "base/util.h"

#include "base/log.h"

#include <stdlib.h>
#include <time.h>

static void *require(void *memory) {
    if (!memory)
        wj_fatal("out of host memory");
    return memory;
}

void *wj_allocate(size_t count, size_t size) {
    return require(calloc(WJ_MAX(count, 1), size));
}

void *wj_reallocate(void *memory, size_t count, size_t size) {
    return require(reallocarray(memory, WJ_MAX(count, 1), size));
}

uint64_t wj_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
