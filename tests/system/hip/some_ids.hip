// Kernels that read only some ids, launched in three dimensions. LLVM leaves out the masks for the
// ids that a kernel does not ask for, since hardware gives zeros in their place.
#include "check.h"

#include <utility>

constexpr unsigned BINS = 1024;

// Bits 0 to 2 of USED choose the work-item's ids, and bits 3 to 5 the workgroup's.
template <unsigned USED, class Thread, class Block>
BOTH unsigned bin(const Thread &thread, const Block &block) {
    unsigned sum = 0;
    if constexpr (USED & 1)
        sum = mix(sum + thread.x);
    if constexpr (USED & 2)
        sum = mix(sum + thread.y);
    if constexpr (USED & 4)
        sum = mix(sum + thread.z);
    if constexpr (USED & 8)
        sum = mix(sum + block.x);
    if constexpr (USED & 16)
        sum = mix(sum + block.y);
    if constexpr (USED & 32)
        sum = mix(sum + block.z);
    return sum % BINS;
}

template <unsigned USED> __global__ void count(unsigned *bins) {
    atomicAdd(&bins[bin<USED>(threadIdx, blockIdx)], 1);
}

dim3 position(unsigned i, dim3 size) {
    return {i % size.x, i / size.x % size.y, i / size.x / size.y};
}

template <unsigned USED> void try_shapes() {
    const dim3 grid(2, 3, 2);
    for (dim3 block : {dim3(32, 4, 2), dim3(5, 3, 7)}) {
        unsigned threads = block.x * block.y * block.z;
        std::vector<unsigned> want(BINS);
        for (unsigned i = 0; i < threads * grid.x * grid.y * grid.z; i++)
            want[bin<USED>(position(i % threads, block), position(i / threads, grid))]++;
        Buffer<unsigned> bins(BINS);
        count<USED><<<grid, block>>>(bins.data);
        expect("ids", bins.read(), want);
    }
}

// Each subset of one kind of id, alone.
template <unsigned... SUBSET> void try_each(std::integer_sequence<unsigned, SUBSET...> /*all*/) {
    (try_shapes<SUBSET + 1>(), ...);
    (try_shapes<(SUBSET + 1) << 3>(), ...);
}

int main() {
    try_each(std::make_integer_sequence<unsigned, 7>());
    return finish();
}
