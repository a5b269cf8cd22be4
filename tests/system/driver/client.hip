// A client for the tests of the driver. Its first argument names a scenario.
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)
#define HIP(call) EXPECT((call) == hipSuccess)

constexpr size_t GiB = size_t(1) << 30;

__global__ void triple(int *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= 3;
}

static void compute() {
    std::vector<int> values(1 << 16);
    std::iota(values.begin(), values.end(), 0);
    size_t bytes = values.size() * sizeof(int);
    int *device;
    HIP(hipMalloc(&device, bytes));
    HIP(hipMemcpy(device, values.data(), bytes, hipMemcpyHostToDevice));
    triple<<<values.size() / 256, 256>>>(device);
    HIP(hipMemcpy(values.data(), device, bytes, hipMemcpyDeviceToHost));
    HIP(hipFree(device));
    for (size_t i = 0; i < values.size(); i++)
        EXPECT(values[i] == int(3 * i));
}

static pid_t spawn(const std::function<void()> &body) {
    pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}

static int status_of(pid_t child) {
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child);
    return status;
}

static void fork_before() {
    pid_t children[] = {spawn(compute), spawn(compute)};
    compute();
    for (pid_t child : children)
        EXPECT(status_of(child) == 0);
    EXPECT(wait(nullptr) == -1 && errno == ECHILD);
}

static void fork_after() {
    compute();
    int *kept;
    int value = 7;
    HIP(hipMalloc(&kept, sizeof value));
    HIP(hipMemcpy(kept, &value, sizeof value, hipMemcpyHostToDevice));
    std::atomic<bool> stop{false};
    std::thread busy([&] {
        while (!stop)
            compute();
    });
    for (int i = 0; i < 20; i++)
        EXPECT(status_of(spawn([] {
                   void *page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                   EXPECT(munmap(page, 4096) == 0);
               })) == 0);
    EXPECT(status_of(spawn([] {
               execl("/proc/self/exe", "client", "compute", nullptr);
               _exit(1);
           })) == 0);
    stop = true;
    busy.join();
    // As on hardware, inherited HIP state is unusable: this child may fail in any way but a hang.
    status_of(spawn([&] {
        void *block;
        EXPECT(hipMalloc(&block, GiB) == hipSuccess);
        (void)hipFree(kept);
    }));
    status_of(spawn([] { exit(0); }));
    HIP(hipMemcpy(&value, kept, sizeof value, hipMemcpyDeviceToHost));
    EXPECT(value == 7);
    compute();
}

static void out_of_memory() {
    std::vector<void *> blocks;
    void *block;
    hipError_t error;
    while ((error = hipMalloc(&block, GiB)) == hipSuccess)
        blocks.push_back(block);
    EXPECT(error == hipErrorOutOfMemory);
    hipDeviceProp_t properties;
    HIP(hipGetDeviceProperties(&properties, 0));
    EXPECT(blocks.size() == properties.totalGlobalMem / GiB);
    for (void *held : blocks)
        HIP(hipFree(held));
    (void)hipGetLastError();
    compute();
}

// Needs two GPUs.
static void accounting() {
    int ready[2];
    EXPECT(pipe(ready) == 0);
    auto most = [] {
        hipDeviceProp_t properties;
        HIP(hipGetDeviceProperties(&properties, 0));
        return properties.totalGlobalMem / 4 * 3;
    };
    void *block;
    pid_t holder = spawn([&] {
        HIP(hipMalloc(&block, most()));
        // A descendant that outlives the holder must not keep its VRAM.
        spawn([] { sleep(2); });
        EXPECT(write(ready[1], "", 1) == 1);
        sleep(100);
    });
    close(ready[1]);
    char byte;
    EXPECT(read(ready[0], &byte, 1) == 1);
    hipError_t shared = hipMalloc(&block, most());
    HIP(hipSetDevice(1));
    hipError_t other = hipMalloc(&block, most());
    kill(holder, SIGKILL);
    status_of(holder);
    EXPECT(shared == hipErrorOutOfMemory && other == hipSuccess);
    HIP(hipSetDevice(0));
    HIP(hipMalloc(&block, most()));
}

static void many_blocks() {
    rlimit files = {256, 256};
    EXPECT(setrlimit(RLIMIT_NOFILE, &files) == 0);
    std::vector<void *> blocks(5000);
    for (void *&block : blocks)
        HIP(hipMalloc(&block, 3 << 20));
    compute();
    for (void *block : blocks)
        HIP(hipFree(block));
}

static void triple_and_check(int *host, int *device, int count) {
    std::iota(host, host + count, 0);
    triple<<<count / 256, 256>>>(device);
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < count; i++)
        EXPECT(host[i] == 3 * i);
}

static void host_memory() {
    constexpr int count = 1 << 16;
    int *pinned;
    HIP(hipHostMalloc(&pinned, count * sizeof(int)));
    triple_and_check(pinned, pinned, count);
    HIP(hipHostFree(pinned));
    std::vector<int> own(count + 1);
    int *device;
    HIP(hipHostRegister(&own[1], count * sizeof(int), hipHostRegisterMapped));
    HIP(hipHostGetDevicePointer((void **)&device, &own[1], 0));
    triple_and_check(&own[1], device, count);
    HIP(hipHostUnregister(&own[1]));
}

static int attribute_of(hipMemRangeAttribute attribute, void *address, size_t bytes) {
    int value = -9;
    HIP(hipMemRangeGetAttribute(&value, sizeof value, attribute, address, bytes));
    return value;
}

static void managed() {
    constexpr int count = 1 << 16;
    constexpr size_t quarter = count / 4 * sizeof(int);
    int *values;
    HIP(hipMallocManaged(&values, 4 * quarter));
    int *second = values + count / 4;
    HIP(hipMemAdvise(second, quarter, hipMemAdviseSetReadMostly, 0));
    HIP(hipMemAdvise(second, 2 * quarter, hipMemAdviseSetPreferredLocation, 0));
    HIP(hipMemPrefetchAsync(values, 4 * quarter, 0));
    triple_and_check(values, values, count);
    EXPECT(attribute_of(hipMemRangeAttributeReadMostly, second, quarter) == 1);
    EXPECT(attribute_of(hipMemRangeAttributeReadMostly, second, 2 * quarter) == 0);
    EXPECT(attribute_of(hipMemRangeAttributePreferredLocation, second, 2 * quarter) == 0);
    EXPECT(attribute_of(hipMemRangeAttributePreferredLocation, values, 2 * quarter) ==
           hipInvalidDeviceId);
    EXPECT(attribute_of(hipMemRangeAttributeLastPrefetchLocation, values, 4 * quarter) == 0);
    HIP(hipFree(values));
}

static void use_freed_managed() {
    compute();
    int *values;
    HIP(hipMallocManaged(&values, 8 << 20));
    HIP(hipFree(values));
    triple<<<1, 1>>>(values + (1 << 20));
    HIP(hipDeviceSynchronize());
}

static void use_unmapped_peer() {
    int *values;
    HIP(hipMalloc(&values, 8 << 20));
    HIP(hipSetDevice(1));
    triple<<<1, 1>>>(values);
    HIP(hipDeviceSynchronize());
}

// Streams come and go, so that queue numbers and doorbells are used again.
static void recycled_queues() {
    int *values;
    HIP(hipHostMalloc(&values, sizeof(int)));
    for (int round = 0; round < 30; round++) {
        hipStream_t stream;
        uint32_t mask = 1 + round;
        HIP(hipExtStreamCreateWithCUMask(&stream, 1, &mask));
        *values = 1;
        int expected = 1;
        for (int i = 0; i < 1 + (30 - round) % 7; i++, expected *= 3)
            triple<<<1, 1, 0, stream>>>(values);
        HIP(hipStreamSynchronize(stream));
        EXPECT(*values == expected);
        HIP(hipStreamDestroy(stream));
    }
}

// As Open MPI does, to learn of every change to the address space.
static void replace_with_system_call(const char *name, unsigned char number) {
    // mov r10, rcx; mov eax, number; syscall; ret
    const unsigned char code[] = {0x49, 0x89, 0xca, 0xb8, number, 0, 0, 0, 0x0f, 0x05, 0xc3};
    auto entry = static_cast<char *>(dlsym(RTLD_DEFAULT, name));
    size_t offset = uintptr_t(entry) % 4096;
    EXPECT(!mprotect(entry - offset, offset + sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC));
    memcpy(entry, code, sizeof code);
}

static void overwritten_mmap() {
    replace_with_system_call("mmap", SYS_mmap);
    replace_with_system_call("munmap", SYS_munmap);
    compute();
    managed();
}

int main(int count, char **arguments) {
    const std::map<std::string, void (*)()> scenarios = {
        {"compute", compute},
        {"fork_before", fork_before},
        {"fork_after", fork_after},
        {"out_of_memory", out_of_memory},
        {"accounting", accounting},
        {"many_blocks", many_blocks},
        {"host_memory", host_memory},
        {"managed", managed},
        {"use_freed_managed", use_freed_managed},
        {"use_unmapped_peer", use_unmapped_peer},
        {"recycled_queues", recycled_queues},
        {"overwritten_mmap", overwritten_mmap},
    };
    EXPECT(count == 2);
    scenarios.at(arguments[1])();
    puts("ok");
}
