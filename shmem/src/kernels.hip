// The library's own kernels, with which the host reaches the heaps. gpu.c launches them.
#include <rocshmem/mechanics.hpp>

using namespace rocshmem;

__device__ static detail::Crew whole_grid() {
    return {size_t(blockIdx.x) * blockDim.x + threadIdx.x, size_t(gridDim.x) * blockDim.x};
}

extern "C" __global__ void rocshmemx_copy_kernel(char *to, const char *from, size_t bytes,
                                                 size_t share) {
    size_t start = blockIdx.x * share;
    detail::copy({threadIdx.x, blockDim.x}, to + start, from + start,
                 share < bytes - start ? share : bytes - start);
}

extern "C" __global__ void rocshmemx_atomic_kernel(int operation, void *at, int size,
                                                   uint64_t operand, uint64_t expected,
                                                   uint64_t *result) {
    __threadfence_system();
    uint64_t bits = detail::atomic(operation, at, size, operand, expected);
    if (result)
        *result = bits;
}

extern "C" __global__ void rocshmemx_wait_kernel(const uint64_t *word, int cmp, uint64_t value) {
    detail::await(word, cmp, value);
}

extern "C" __global__ void rocshmemx_barrier_kernel(rocshmemx_team_t team) {
    detail::barrier(team);
}

extern "C" __global__ void rocshmemx_collective_kernel(rocshmemx_collective_t work) {
    detail::contribute(whole_grid(), work);
}
