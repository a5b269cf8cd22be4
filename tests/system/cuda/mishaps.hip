// Goes wrong in the way that its argument names.
#include "../hip/check.h"

#include <cassert>
#include <string>
#include <unistd.h>

static int *answer;

__global__ void compute(int *out) {
    *out = 42;
}

__global__ void stray(int *out) {
    out[threadIdx.x == 37 ? 1L << 36 : 0] = 1; // Faults.
}

__global__ void insist(int value) {
    assert(value == 0);
}

__global__ void spin(volatile int *flag) {
    while (!*flag) {
    }
}

// It reads nothing, so it cannot be waiting. An odd end never comes.
__global__ void count_on(int *out, unsigned end) {
    for (unsigned i = 0; i != end; i += 2) {
        *out = int(i);
        asm volatile("" ::: "memory");
    }
}

// It fills the card for a while, and only then touches memory that it has not been granted.
__global__ void dawdle(int *out, int *const *pointer, unsigned rounds) {
    unsigned value = threadIdx.x;
    for (unsigned i = 0; i < rounds; i++)
        value = mix(value);
    *out = 42;
    if (value % 1024 == 0)
        **pointer = 1;
}

__device__ __attribute__((noinline)) int twice(int value) {
    return 2 * value;
}

__device__ int (*function)(int) = twice;

__device__ __attribute__((noinline)) int tail_call(int value) {
    uint64_t bits = uint64_t(function);
    bits = uint32_t(__builtin_amdgcn_readfirstlane(bits)) |
           uint64_t(__builtin_amdgcn_readfirstlane(bits >> 32)) << 32;
    return reinterpret_cast<int (*)(int)>(bits)(value);
}

__global__ void call_at_the_tail(int *out) {
    *out = tail_call(21);
}

static int read_answer() {
    int value = 0;
    HIP(hipMemcpy(&value, answer, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

static void fill_the_card() {
    std::vector<void *> blocks;
    hipError_t status = hipSuccess;
    for (size_t size = 64 << 20; status == hipSuccess; size += size / 2)
        status = hipMalloc(&blocks.emplace_back(), size);
    size_t left = 0, total = 0;
    HIP(hipMemGetInfo(&left, &total));
    REQUIRE(left > total / 2); // So the limit was not the emulated GPU's.
    for (void *block : blocks)
        HIP(hipFree(block));
    compute<<<1, 1>>>(answer);
    printf("%s, and then %d\n", hipGetErrorName(status), read_answer());
}

// Each of these calls needs something that the kernel holds.
static void meddle(bool shares) {
    static int flag;
    int *registered = nullptr;
    HIP(hipHostRegister(&flag, sizeof flag, 0));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&registered), &flag, 0));
    Buffer<int *> pointer(std::vector<int *>{registered});
    for (unsigned rounds : {1, 100000}) {
        dawdle<<<2048, 1024>>>(answer, pointer.data, rounds);
        if (rounds == 1)
            HIP(hipDeviceSynchronize());
    }
    usleep(5000);
    hipIpcMemHandle_t handle;
    void *block = nullptr;
    HIP(shares ? hipIpcGetMemHandle(&handle, answer) : hipMalloc(&block, 64 << 20));
    printf("then %d\n", read_answer());
}

int main(int count, char **arguments) {
    const std::string mishap = count > 1 ? arguments[1] : "";
    if (mishap == "exit") // This one runs after the handlers of NVIDIA's driver.
        atexit([] { printf("at exit: %d\n", read_answer()); });
    if (mishap == "abandoned")
        atexit([] { printf("at exit: %s\n", hipGetErrorName(hipDeviceSynchronize())); });
    HIP(hipMalloc(&answer, sizeof *answer));
    HIP(hipMemset(answer, 0, sizeof *answer));
    if (mishap == "stray")
        stray<<<1, 64>>>(answer);
    else if (mishap == "assert")
        insist<<<1, 1>>>(count);
    else if (mishap == "endless" || mishap == "waiting" || mishap == "abandoned")
        spin<<<4, 64>>>(answer);
    else if (mishap == "counting")
        count_on<<<1, 1>>>(answer, 1);
    else if (mishap == "allocating" || mishap == "sharing")
        meddle(mishap == "sharing");
    else if (mishap == "tail")
        call_at_the_tail<<<1, 64>>>(answer), printf("then %d\n", read_answer());
    else if (mishap == "full")
        fill_the_card();
    else
        compute<<<1, 1>>>(answer);
    puts("launched");
    fflush(stdout);
    if (mishap == "abandoned" || mishap == "counting")
        sleep(3); // The driver has compiled it by then.
    else if (mishap != "unwaited" && mishap != "waiting")
        HIP(hipDeviceSynchronize());
}
