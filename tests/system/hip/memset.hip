// Fills of each element size, unaligned and pitched, that leave their neighbours alone.
#include "check.h"

int main() {
    std::vector<uint8_t> want(300000);
    Buffer<uint8_t> buffer(want);
    // Each reaches a multiple of 8 bytes, because ROCm 5.2 overruns on a fill that ends before one.
    for (auto [start, size] : {std::pair(3, 250001), {1, 4096}, {6, 13}, {7, 1}, {8, 3}}) {
        HIP(hipMemset(buffer.data + start, size % 251, size));
        memset(&want[start], size % 251, size);
    }
    expect("bytes", buffer.read(), want);

    const uint16_t half = 0xbeef;
    const uint32_t word = 0x01020304;
    HIP(hipMemsetD16(buffer.data + 1002, half, 333));
    HIP(hipMemsetD32Async(buffer.data + 5004, word, 777, nullptr));
    HIP(hipMemset2D(buffer.data + 20000, 512, 0x5a, 101, 30));
    for (size_t i = 0; i < 333; i++)
        memcpy(&want[1002 + 2 * i], &half, 2);
    for (size_t i = 0; i < 777; i++)
        memcpy(&want[5004 + 4 * i], &word, 4);
    for (size_t row = 0; row < 30; row++)
        memset(&want[20000 + 512 * row], 0x5a, 101);
    expect("wider", buffer.read(), want);
    return finish();
}
