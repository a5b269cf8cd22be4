// Kernels that wait for something, and a host thread that waits for them. It builds as a program
// and as a library.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define HIP(call) REQUIRE((call) == hipSuccess)

__global__ void meet(unsigned *arrived, unsigned expected, bool sleep) {
    if (threadIdx.x == 0) {
        atomicAdd_system(arrived, 1);
        while (__atomic_load_n(arrived, __ATOMIC_ACQUIRE) < expected)
            if (sleep)
                __builtin_amdgcn_s_sleep(1);
    }
    __syncthreads();
}

static unsigned *new_counter() {
    unsigned *counter = nullptr;
    HIP(hipHostMalloc(&counter, sizeof *counter, hipHostMallocCoherent | hipHostMallocPortable));
    *counter = 0;
    return counter;
}

// As many workgroups as the runtime says can be resident.
static void fill_the_gpu(bool sleep) {
    int per_unit = 0, units = 0;
    HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, meet, 256, 0));
    HIP(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    unsigned workgroups = per_unit * units, *arrived = new_counter();
    REQUIRE(workgroups > 16);
    meet<<<workgroups, 256>>>(arrived, workgroups, sleep);
    HIP(hipDeviceSynchronize());
    REQUIRE(*arrived == workgroups);
}

static void meet_across_streams_and_gpus() {
    unsigned *arrived = new_counter();
    hipStream_t streams[4];
    for (int i = 0; i < 4; i++) {
        HIP(hipSetDevice(i % 2));
        HIP(hipStreamCreateWithFlags(&streams[i], hipStreamNonBlocking));
        meet<<<8, 128, 0, streams[i]>>>(arrived, 32, i < 2);
    }
    for (hipStream_t stream : streams)
        HIP(hipStreamSynchronize(stream));
    REQUIRE(*arrived == 32);
}

static long times_slept() {
    rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

// The kernel waits for a host thread that takes its time. ROCr alone would spin throughout.
#ifdef FILL_WHEN_LOADED
__attribute__((constructor)) static void fill() {
    void *memory;
    HIP(hipMalloc(&memory, 16 << 20));
    HIP(hipMemset(memory, 1, 16 << 20));
    HIP(hipDeviceSynchronize());
    puts("filled");
}
#endif

extern "C" void wait_for_the_host() {
    HIP(hipSetDeviceFlags(hipDeviceScheduleSpin));
    unsigned *arrived = new_counter();
    meet<<<1, 64>>>(arrived, 2, true);
    std::thread latecomer([=] {
        usleep(500000);
        __atomic_fetch_add(arrived, 1, __ATOMIC_RELEASE);
    });
    long before = times_slept();
    HIP(hipDeviceSynchronize());
    printf("slept %ld times\n", times_slept() - before);
    fflush(stdout);
    REQUIRE(*arrived == 2);
    latecomer.join();
}

int main(int, char **argv) {
    std::string which = argv[1];
    if (which == "sleeping" || which == "polling")
        fill_the_gpu(which == "sleeping");
    else if (which == "across")
        meet_across_streams_and_gpus();
    else
        wait_for_the_host();
}
