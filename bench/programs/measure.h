#pragma once
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

inline void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

#define REQUIRE(condition) require(condition, #condition)
#define HIP(call) require((call) == hipSuccess, #call)

inline double seconds(clockid_t clock = CLOCK_MONOTONIC) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

// The least time of 20 runs, after a second of warming up.
template <class F> double best_seconds(F work) {
    double best = 1e9;
    for (double end = seconds() + 1; seconds() < end;)
        work();
    for (int i = 0; i < 20; i++) {
        double start = seconds();
        work();
        best = std::min(best, seconds() - start);
    }
    return best;
}
