// For the benchmarks that are written in C.
#pragma once
#include <error.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define FAIL(...) error(1, 0, __VA_ARGS__)
#define REQUIRE(condition) ((condition) ? (void)0 : FAIL("failed: %s", #condition))

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline void *allocate(size_t size) {
    void *memory = NULL;
    REQUIRE(!posix_memalign(&memory, 4096, size));
    return memory;
}

static inline uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 32;
}

// The least time of that many runs. Before them it runs untimed for `warm_up` seconds, in which
// wavejit compiles in the background.
static inline double least_seconds(void (*run)(void *), void *context, double warm_up, int runs) {
    for (double end = seconds() + warm_up; seconds() < end;)
        run(context);
    double best = 1e9;
    for (int i = 0; i < runs; i++) {
        double start = seconds();
        run(context);
        double taken = seconds() - start;
        best = taken < best ? taken : best;
    }
    return best;
}
