// stacks: rocm7
#include "check.h"

int main() {
    const unsigned count = 1 << 20;
    const unsigned contiguous = 4; // hipDeviceMallocContiguous, which older headers lack.
    unsigned *memory = nullptr;
    const size_t bytes = count * sizeof *memory;
    HIP(hipExtMallocWithFlags(reinterpret_cast<void **>(&memory), bytes, contiguous));
    auto element = [](unsigned i) { return mix(i); };
    tabulate_kernel<<<blocks_for(count), 256>>>(memory, count, element);
    std::vector<unsigned> got(count);
    HIP(hipMemcpy(got.data(), memory, bytes, hipMemcpyDeviceToHost));
    expect("contiguous memory", got, tabulate(count, element));
    HIP(hipFree(memory));
    return finish();
}
