#include <hip/hip_runtime.h>

__device__ unsigned factor = 3;

extern "C" __global__ void scale(unsigned *values) {
    atomicAdd(&values[blockIdx.x * 64 + threadIdx.x], factor * (threadIdx.x + 1));
}
