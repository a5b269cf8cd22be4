// Each kernel is faulty when `bug` is true, and otherwise its own correct twin. A comment names the
// finding that its line must draw, and "with" marks the line of the other side.
#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define KERNEL template <bool bug> __global__ void
#define HIP(call) ((call) == hipSuccess ? void() : (puts("failed: " #call), exit(3)))

__device__ inline unsigned id() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Keeps the compiler from seeing a fault, and removing it.
__device__ inline unsigned hidden(unsigned value) {
    asm volatile("" : "+v"(value));
    return value;
}

template <class T = int> T *unwritten(size_t count) {
    T *data;
    HIP(hipMalloc(&data, count * sizeof(T))); // made
    return data;
}

template <class T = int> T *zeros(size_t count) {
    T *data = unwritten<T>(count);
    HIP(hipMemcpy(data, std::vector<T>(count).data(), count * sizeof(T), hipMemcpyHostToDevice));
    return data;
}

template <bool bug> void launch_all();

#define MAIN                                                                                       \
    int main(int argc, char **argv) {                                                              \
        argc > 1 && !strcmp(argv[1], "faulty") ? launch_all<true>() : launch_all<false>();         \
        HIP(hipGetLastError());                                                                    \
        HIP(hipDeviceSynchronize());                                                               \
        puts("finished");                                                                          \
    }
