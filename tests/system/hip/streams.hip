// More streams than hardware queues, each with its own chain of copies and kernels.
#include "stir.h"

int main() {
    constexpr unsigned lanes = 7, part = 3000, bytes = part * sizeof(unsigned);
    auto want = random_words(lanes * part);
    Buffer<unsigned> device(want.size());
    unsigned *host;
    HIP(hipHostMalloc(&host, lanes * bytes));
    std::copy(want.begin(), want.end(), host);
    for (unsigned generation = 0; generation < 2; generation++) {
        hipStream_t streams[lanes];
        for (unsigned i = 0; i < lanes; i++)
            HIP(hipStreamCreateWithPriority(&streams[i], hipStreamNonBlocking, int(i % 3) - 1));
        for (unsigned round = 0; round < 4; round++) {
            for (unsigned i = 0; i < lanes; i++) {
                unsigned *here = host + i * part, *there = device.data + i * part;
                HIP(hipMemcpyAsync(there, here, bytes, hipMemcpyHostToDevice, streams[i]));
                stir_on_gpu(there, part, round, streams[i]);
                HIP(hipMemcpyAsync(here, there, bytes, hipMemcpyDeviceToHost, streams[i]));
            }
            want = stirred(want, round);
        }
        for (hipStream_t stream : streams) {
            HIP(hipStreamSynchronize(stream));
            HIP(hipStreamDestroy(stream));
        }
        expect("values", {host, host + want.size()}, want);
    }
    return finish();
}
