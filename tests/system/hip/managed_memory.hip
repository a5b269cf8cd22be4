// Managed memory that the host and the GPU change in turn, with advice and prefetches between.
#include "stir.h"

__managed__ unsigned variable[4];

int main() {
    auto want = random_words(100000);
    size_t bytes = want.size() * sizeof(unsigned);
    unsigned *managed;
    HIP(hipMallocManaged(&managed, bytes));
    std::copy(want.begin(), want.end(), managed);
    for (unsigned round = 0; round < 3; round++) {
        if (round && properties().managedMemory) {
            HIP(hipMemAdvise(managed, bytes, hipMemAdviseSetPreferredLocation, 0));
            HIP(hipMemPrefetchAsync(managed, bytes, round == 1 ? 0 : hipCpuDeviceId, nullptr));
        }
        stir_on_gpu(managed, want.size(), round);
        HIP(hipDeviceSynchronize());
        want = stirred(want, round);
        expect("managed", {managed, managed + want.size()}, want);
        managed[round] = want[round] = 5;
    }
    HIP(hipFree(managed));

    variable[2] = 9;
    stir_on_gpu(variable, 4, 1);
    HIP(hipDeviceSynchronize());
    expect("variable", {variable, variable + 4}, stirred({0, 0, 9, 0}, 1));
    return finish();
}
