// Kernels that work in place on pinned and on registered host memory.
#include "stir.h"

constexpr unsigned count = 30000;

void check_in_place(const char *kind, unsigned *host) {
    auto values = random_words(count);
    std::copy(values.begin(), values.end(), host);
    unsigned *device;
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&device), host, 0));
    stir_on_gpu(device, count, 1);
    HIP(hipDeviceSynchronize());
    expect(kind, {host, host + count}, stirred(values, 1));
}

int main() {
    for (unsigned flags : {hipHostMallocDefault, hipHostMallocCoherent}) {
        unsigned *pinned;
        HIP(hipHostMalloc(&pinned, count * sizeof *pinned, flags));
        check_in_place("pinned", pinned);
        HIP(hipHostFree(pinned));
    }
    std::vector<unsigned> ordinary(count + 5);
    for (unsigned offset : {0, 5}) {
        HIP(hipHostRegister(&ordinary[offset], count * sizeof(unsigned), hipHostRegisterMapped));
        check_in_place("registered", &ordinary[offset]);
        HIP(hipHostUnregister(&ordinary[offset]));
    }
    return finish();
}
