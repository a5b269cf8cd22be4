// Fills and copies memory, which launches the runtime's kernels, and its own only if told to.
#include "../hip/check.h"

__global__ void own(int *out) {
    *out = 42;
}

int main(int count, char **) {
    constexpr size_t BYTES = 1 << 16;
    int *from = nullptr, *to = nullptr;
    HIP(hipMalloc(&from, BYTES));
    HIP(hipMalloc(&to, BYTES));
    HIP(hipMemset(from, 1, BYTES));
    HIP(hipMemcpy(to, from, BYTES, hipMemcpyDeviceToDevice));
    HIP(hipMemcpy(std::vector<char>(BYTES).data(), to, BYTES, hipMemcpyDeviceToHost));
    if (count > 1)
        own<<<1, 1>>>(to);
    HIP(hipDeviceSynchronize());
}
