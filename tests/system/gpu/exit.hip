// Ends while the GPU or ROCr's event thread is still at work, in the way that its argument names.
#include "../hip/check.h"

#include <chrono>
#include <csignal>
#include <string>
#include <unistd.h>

static std::atomic<int> callbacks_started, callbacks_ended;
static std::string how;

__global__ void count_to(volatile unsigned *counter, unsigned limit) {
    while (*counter != limit)
        *counter = *counter + 2;
}

static void work_slowly(hipStream_t, hipError_t, void *) {
    callbacks_started++;
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    while (std::chrono::steady_clock::now() < end || how == "blocked")
        usleep(100);
    callbacks_ended++;
}

static void start_callback() {
    int before = callbacks_started;
    HIP(hipStreamAddCallback(nullptr, work_slowly, nullptr, 0));
    while (callbacks_started == before)
        usleep(100);
}

static void report() {
    dprintf(STDOUT_FILENO, "%d of %d\n", callbacks_ended.load(), callbacks_started.load());
    if (how == "crash")
        raise(SIGSEGV);
    if (how == "blocked" || how == "endless") // Newer HIPs would wait for ever themselves.
        _exit(7);
}

int main(int, char **argv) {
    how = argv[1];
    unsigned *counter = nullptr;
    HIP(hipHostMalloc(&counter, sizeof *counter));
    *counter = 0;
    count_to<<<1, 1>>>(counter, 2);
    HIP(hipDeviceSynchronize());
    atexit(report);
    if (how == "again")
        atexit(start_callback);
    if (how == "endless")
        count_to<<<1, 1>>>(counter, 1);
    else
        start_callback();
    return 7;
}
