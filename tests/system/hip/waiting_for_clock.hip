// Workgroups that spin on the clock must wait side by side, or a delay grows with the grid.
// wavejit: --threads 1
// targets: gfx908 gfx90a gfx942 gfx950 gfx1030
#include "check.h"

constexpr long long patience = 4'000'000'000; // Cycles, and so a few seconds.

// The plain load only cuts the test short. It is no poll, and hardware need not see it change.
__global__ void delay(unsigned *arrived, long long *starts) {
    long long start = clock64();
    if (threadIdx.x == 0) {
        starts[blockIdx.x] = start;
        atomicAdd(arrived, 1);
    }
    while (clock64() - start < patience && *arrived != gridDim.x)
        asm volatile("" ::: "memory");
}

int main() {
    for (unsigned threads : {1, 256}) {
        unsigned blocks = 2 * properties().multiProcessorCount;
        Buffer<unsigned> arrived(std::vector<unsigned>{0});
        Buffer<long long> starts(blocks);
        delay<<<blocks, threads>>>(arrived.data, starts.data);
        auto times = starts.read();
        auto [first, last] = std::minmax_element(times.begin(), times.end());
        REQUIRE(*first < *last && *last - *first < patience);
    }
    return finish();
}
