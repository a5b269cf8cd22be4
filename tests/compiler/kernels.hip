// Runs kernels whose cost is known, and checks them against the host.
// Usage: kernels hot LAUNCHES | kernels huge 1
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr unsigned ITEMS = 1024;

__host__ __device__ inline unsigned stir(unsigned value, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++)
        value = (value ^ value >> 7) * 2654435761U + i;
    return value;
}

__global__ void hot(unsigned *values, unsigned rounds) {
    values[blockIdx.x * blockDim.x + threadIdx.x] = stir(threadIdx.x, rounds);
}

extern "C" __global__ void cold(unsigned *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

// 10,000 instructions with no branch, which add 100, 101 and so on. Equal ones would share code.
__global__ void huge(unsigned *values) {
    unsigned value = threadIdx.x;
    asm volatile(".set .Lterm, 100\n.rept 10000\n"
                 "v_add_u32 %0, .Lterm, %0\n.set .Lterm, .Lterm + 1\n.endr"
                 : "+v"(value));
    values[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main(int count, char **arguments) {
    constexpr unsigned ROUNDS = 5000, GROUP = 64, HUGE_SUM = (100 + 10099) * 5000;
    unsigned *device = nullptr;
    if (count != 3 || hipMalloc(&device, ITEMS * sizeof(unsigned)) != hipSuccess)
        return 2;
    bool is_huge = strcmp(arguments[1], "huge") == 0;
    cold<<<ITEMS / GROUP, GROUP>>>(device);
    for (long left = strtol(arguments[2], nullptr, 10); left > 0; left--) {
        if (is_huge)
            huge<<<ITEMS / GROUP, GROUP>>>(device);
        else
            hot<<<ITEMS / GROUP, GROUP>>>(device, ROUNDS);
    }
    std::vector<unsigned> values(ITEMS);
    if (hipMemcpy(values.data(), device, ITEMS * sizeof(unsigned), hipMemcpyDeviceToHost))
        return 2;
    for (unsigned i = 0; i < ITEMS; i++)
        if (values[i] != (is_huge ? i % GROUP + HUGE_SUM : stir(i % GROUP, ROUNDS)))
            return 1;
    puts("right");
    return 0;
}
