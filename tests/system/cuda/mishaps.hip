// Goes wrong in the way that its argument names.
#include "../hip/check.h"

#include <cassert>
#include <string>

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

int main(int count, char **arguments) {
    const std::string mishap = count > 1 ? arguments[1] : "";
    if (mishap == "exit") // This one runs after the handlers of NVIDIA's driver.
        atexit([] { printf("at exit: %d\n", read_answer()); });
    HIP(hipMalloc(&answer, sizeof *answer));
    HIP(hipMemset(answer, 0, sizeof *answer));
    if (mishap == "stray")
        stray<<<1, 64>>>(answer);
    else if (mishap == "assert")
        insist<<<1, 1>>>(count);
    else if (mishap == "endless" || mishap == "waiting")
        spin<<<4, 64>>>(answer);
    else if (mishap == "full")
        fill_the_card();
    else
        compute<<<1, 1>>>(answer);
    puts("launched");
    fflush(stdout);
    if (mishap != "unwaited" && mishap != "waiting")
        HIP(hipDeviceSynchronize());
}
