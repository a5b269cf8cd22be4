// A client for the tests of the daemon. Its first argument names what it does.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <map>
#include <poll.h>
#include <string>
#include <unistd.h>
#include <vector>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                \
            _exit(3);                                                                              \
        }                                                                                          \
    } while (0)
#define HIP(call) EXPECT((call) == hipSuccess)

constexpr unsigned width = 96, groups = 5, count = width * groups;

__global__ void reverse_and_add(unsigned *values, unsigned step) {
    __shared__ unsigned row[width];
    row[threadIdx.x] = values[blockIdx.x * width + threadIdx.x];
    __syncthreads();
    values[blockIdx.x * width + threadIdx.x] = row[width - 1 - threadIdx.x] + step;
}

__global__ void spin(volatile unsigned *flag) {
    while (!*flag) {
    }
}

__global__ void illegal() {
    asm volatile(".long 0xffffffff");
}

static void copy_once_told() {
    std::vector<unsigned> in(4 << 20, 7), out(in.size());
    unsigned *device = nullptr;
    HIP(hipMalloc(&device, in.size() * 4));
    puts("ready");
    fflush(stdout);
    getchar();
    HIP(hipMemcpy(device, in.data(), in.size() * 4, hipMemcpyHostToDevice));
    HIP(hipMemcpy(out.data(), device, in.size() * 4, hipMemcpyDeviceToHost));
    puts(in == out ? "right" : "wrong");
}

static void say(const char *line) {
    puts(line);
    fflush(stdout);
}

static unsigned *allocate(size_t bytes) {
    unsigned *device = nullptr;
    HIP(hipMalloc(&device, bytes));
    return device;
}

static void compute(unsigned step) {
    std::vector<unsigned> values(count), results(count);
    for (unsigned i = 0; i < count; i++)
        values[i] = i * getpid();
    unsigned *device = allocate((3 + step % 5) << 20);
    HIP(hipMemcpy(device, values.data(), count * 4, hipMemcpyHostToDevice));
    reverse_and_add<<<groups, width>>>(device, step);
    HIP(hipMemcpy(results.data(), device, count * 4, hipMemcpyDeviceToHost));
    HIP(hipFree(device));
    for (unsigned i = 0; i < count; i++)
        EXPECT(results[i] == values[i / width * width + width - 1 - i % width] + step);
}

// Until its input closes, and once more after that. It keeps a block, and offers it to others.
static void work() {
    unsigned *kept = allocate(64 << 20), mark = getpid(), step = 0;
    HIP(hipMemcpy(kept, &mark, 4, hipMemcpyHostToDevice));
    hipIpcMemHandle_t handle;
    HIP(hipIpcGetMemHandle(&handle, kept));
    compute(step++);
    say("ready");
    for (pollfd input = {STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 500) == 0;)
        compute(step++);
    compute(step);
    HIP(hipMemcpy(&mark, kept, 4, hipMemcpyDeviceToHost));
    EXPECT(mark == unsigned(getpid()));
}

static void spin_for_ever() {
    unsigned *flag = allocate(4);
    HIP(hipMemset(flag, 0, 4));
    spin<<<3, 64>>>(flag);
    say("ready");
    HIP(hipDeviceSynchronize());
}

static void fault() {
    allocate(64 << 20);
    reverse_and_add<<<groups, width>>>(nullptr, 0);
    HIP(hipDeviceSynchronize());
}

static void run_illegal() {
    allocate(64 << 20);
    illegal<<<1, 1>>>();
    HIP(hipDeviceSynchronize());
}

static void exit_at_once() {
    reverse_and_add<<<groups, width>>>(allocate(count * 4), 0);
    HIP(hipDeviceSynchronize());
    _exit(0);
}

static void describe() {
    int gpus = 0;
    hipDeviceProp_t last;
    HIP(hipGetDeviceCount(&gpus));
    HIP(hipGetDeviceProperties(&last, gpus - 1));
    printf("gpus=%d units=%d bytes=%zu clock=%d width=%d bus=%d\n", gpus, last.multiProcessorCount,
           last.totalGlobalMem, last.clockRate, last.memoryBusWidth, last.pciBusID);
    compute(1);
}

int main(int, char **arguments) {
    const std::map<std::string, void (*)()> jobs = {
        {"once", [] { compute(1); }}, {"work", work},
        {"spin", spin_for_ever},      {"fault", fault},
        {"illegal", run_illegal},     {"exit_at_once", exit_at_once},
        {"describe", describe},       {"copy", copy_once_told},
    };
    jobs.at(arguments[1])();
    say("ok");
}
