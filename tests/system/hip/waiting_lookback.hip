// A single-pass scan: each workgroup sleeps until those before it have published their sums.
// wavejit: --threads 1
#include "check.h"

constexpr unsigned block = 128, blocks = 300;
constexpr uint64_t own_sum = 1ull << 32, whole_prefix = 2ull << 32;

__device__ unsigned look_back(uint64_t *states, unsigned tile, unsigned sum) {
    unsigned prefix = 0;
    __atomic_store_n(&states[tile], own_sum | sum, __ATOMIC_RELEASE);
    for (uint64_t state = 0, i = tile; i-- > 0 && !(state & whole_prefix); prefix += state)
        while (!(state = __atomic_load_n(&states[i], __ATOMIC_ACQUIRE)))
            __builtin_amdgcn_s_sleep(1);
    __atomic_store_n(&states[tile], whole_prefix | (prefix + sum), __ATOMIC_RELEASE);
    return prefix;
}

__global__ void scan(unsigned *values, uint64_t *states) {
    __shared__ unsigned sums[block], prefix;
    // Neighbours trade places, so that half of the workgroups wait for a later one.
    unsigned tile = blockIdx.x ^ 1, i = threadIdx.x, sum = values[tile * block + i];
    for (unsigned gap = 1; gap < block; gap *= 2) {
        sums[i] = sum;
        __syncthreads();
        sum += i >= gap ? sums[i - gap] : 0;
        __syncthreads();
    }
    if (i == block - 1)
        prefix = look_back(states, tile, sum);
    __syncthreads();
    values[tile * block + i] = prefix + sum;
}

int main() {
    auto values = random_words(block * blocks);
    Buffer<unsigned> buffer(values);
    Buffer<uint64_t> states(blocks);
    scan<<<blocks, block>>>(buffer.data, states.data);
    for (unsigned i = 1; i < values.size(); i++)
        values[i] += values[i - 1];
    expect("scan", buffer.read(), values);
    return finish();
}
