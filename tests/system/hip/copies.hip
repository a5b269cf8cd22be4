// Copies in each direction, with sizes on both sides of where the runtime changes its method.
#include "check.h"

int main() {
    for (size_t size : {1, 3, 64, 4097, 65537, (1 << 20) + 5, (9 << 20) + 1, (25 << 20) + 3}) {
        auto source = tabulate(size + 16, [](unsigned i) { return uint8_t(mix(i)); });
        Buffer<uint8_t> first(size + 16), second(size + 16);
        std::vector<uint8_t> got(size + 16), want(size + 16);
        HIP(hipMemcpy(first.data + 1, &source[2], size, hipMemcpyHostToDevice));
        HIP(hipMemcpy(second.data + 7, first.data + 1, size, hipMemcpyDeviceToDevice));
        memcpy(&want[7], &source[2], size);
        expect("device to device", second.read(), want);
        HIP(hipMemcpyAsync(&got[7], first.data + 1, size, hipMemcpyDefault, nullptr));
        HIP(hipStreamSynchronize(nullptr));
        expect("device to host", got, want);
    }
    return finish();
}
