// Grid-wide synchronisation, with a workgroup on every compute unit and one host thread.
// wavejit: --threads 1
// targets: all -rdna1
#include "check.h"

#include <hip/hip_cooperative_groups.h>

BOTH unsigned next(const unsigned *values, unsigned i, unsigned count) {
    return mix(values[count - 1 - i]) + values[(i + 200) % count];
}

__global__ void iterate(unsigned *values) {
    auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < 3; round++) {
        unsigned value = next(values, grid.thread_rank(), grid.size());
        grid.sync();
        values[grid.thread_rank()] = value;
        grid.sync();
    }
}

int main() {
    REQUIRE(properties().cooperativeLaunch);
    unsigned blocks = properties().multiProcessorCount, count = blocks * 128;
    auto values = random_words(count);
    Buffer<unsigned> buffer(values);
    void *arguments[] = {&buffer.data};
    HIP(hipLaunchCooperativeKernel(iterate, dim3(blocks), dim3(128), arguments, 0, nullptr));
    HIP(hipDeviceSynchronize());
    for (int round = 0; round < 3; round++)
        values = tabulate(count, [&](unsigned i) { return next(values.data(), i, count); });
    expect("values", buffer.read(), values);
    return finish();
}
