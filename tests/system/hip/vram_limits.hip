// Running out of VRAM is an error that the program survives, and offsets may exceed 32 bits.
#include "stir.h"

int main() {
    size_t available, total;
    HIP(hipMemGetInfo(&available, &total));
    char *large, *second;
    REQUIRE(hipMalloc(&second, 2 * total) == hipErrorOutOfMemory);
    size_t size = total / 4 * 3 & ~size_t(4095);
    HIP(hipMalloc(&large, size));
    REQUIRE(hipMalloc(&second, size) == hipErrorOutOfMemory);
    (void)hipGetLastError();

    auto values = random_words(1024), got = values;
    auto end = reinterpret_cast<unsigned *>(large + size) - 1024;
    HIP(hipMemcpy(end, values.data(), 4096, hipMemcpyHostToDevice));
    stir_on_gpu(end, 1024, 1);
    HIP(hipMemcpy(got.data(), end, 4096, hipMemcpyDeviceToHost));
    expect("the last page", got, stirred(values, 1));

    HIP(hipFree(large));
    HIP(hipMalloc(&second, size));
    HIP(hipFree(second));
    return finish();
}
