// A library with a fault that lies deep in calls, of the host's and of the device's.
#include "cases.h"

#include <map>
#include <string>

__device__ __attribute__((noinline)) void inner(int *data) {
    data[id() + 1] = 1; // innermost
}

__device__ __attribute__((noinline)) int outer(int *data) {
    inner(data); // middle
    return data[0];
}

template <class Tag> __global__ void deep(int *data) {
    data[0] = outer(data); // outermost
}

extern "C" void launch_deep() {
    deep<std::map<std::string, std::map<std::string, int>>><<<1, 1>>>(zeros(1)); // launch
    HIP(hipDeviceSynchronize());
}

// Tensile's way to clear a register, in a kernel of Tensile's name and in one of the program's.
#define READS_FAR(name)                                                                            \
    extern "C" __global__ void name() {                                                            \
        int zero;                                                                                  \
        asm volatile("ds_read_b32 %0, %1\ns_waitcnt lgkmcnt(0)" : "=v"(zero) : "v"(0xf00000));     \
    }                                                                                              \
    extern "C" void launch_##name() {                                                              \
        name<<<1, 1>>>();                                                                          \
        HIP(hipDeviceSynchronize());                                                               \
    }
READS_FAR(Cijk_Ailk_Bljk)
READS_FAR(own)

// The name and the fault are rocFFT's, but the launch is not.
extern "C" __global__ void fft_rtc_own(int *data) {
    __shared__ int row[4];
    row[id()] = 1;
    data[0] = row[hidden(1000)];
}

extern "C" void launch_fft_rtc_own() {
    fft_rtc_own<<<1, 1>>>(zeros(1));
    HIP(hipDeviceSynchronize());
}

__global__ void unrolled(int *data) {
    for (int i = 1; i < 9; i++)
        static_cast<volatile int *>(data)[i] = i;
}

extern "C" void launch_unrolled() {
    unrolled<<<1, 1>>>(zeros(1));
    HIP(hipDeviceSynchronize());
}
