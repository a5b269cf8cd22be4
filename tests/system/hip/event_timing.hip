// An interval between events lies inside the host's, and covers a kernel that the host held up.
#include "check.h"

#include <ctime>
#include <unistd.h>

__global__ void hold(unsigned *state, long long *ticks) {
    long long start = clock64();
    __atomic_store_n(state, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(state, __ATOMIC_ACQUIRE) != 2)
        __builtin_amdgcn_s_sleep(10);
    *ticks = clock64() - start;
}

double milliseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main() {
    unsigned *state;
    HIP(hipHostMalloc(&state, sizeof *state, hipHostMallocCoherent));
    *state = 0;
    Buffer<long long> ticks(1);
    hipEvent_t start, stop;
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&stop));

    double before = milliseconds();
    HIP(hipEventRecord(start));
    hold<<<1, 1>>>(state, ticks.data);
    HIP(hipEventRecord(stop));
    REQUIRE(hipEventQuery(stop) == hipErrorNotReady);
    (void)hipGetLastError();
    while (__atomic_load_n(state, __ATOMIC_ACQUIRE) != 1)
        usleep(1000);
    usleep(50000);
    __atomic_store_n(state, 2, __ATOMIC_RELEASE);
    HIP(hipEventSynchronize(stop));
    double outer = milliseconds() - before;

    float elapsed;
    HIP(hipEventElapsedTime(&elapsed, start, stop));
    printf("events: %.3f ms, host: %.3f ms\n", elapsed, outer);
    // The runtime fits a line between the two clocks, which is allowed a millisecond.
    REQUIRE(elapsed >= 50 - 1 && elapsed <= outer + 1);
    REQUIRE(ticks.read()[0] != 0);
    return finish();
}
