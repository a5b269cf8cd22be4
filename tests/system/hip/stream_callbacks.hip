// Host functions that run in stream order, between kernels.
#include "stir.h"

constexpr unsigned count = 1000;

void on_host(hipStream_t, hipError_t status, void *argument) {
    HIP(status);
    auto values = static_cast<unsigned *>(argument);
    for (unsigned i = 0; i < count; i++)
        values[i] = mix(values[i] + 99);
}

int main() {
    auto want = random_words(count);
    unsigned *values;
    HIP(hipHostMalloc(&values, count * sizeof *values));
    std::copy(want.begin(), want.end(), values);
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    for (unsigned round = 0; round < 5; round++) {
        stir_on_gpu(values, count, round, stream);
        HIP(hipStreamAddCallback(stream, on_host, values, 0));
        want = stirred(stirred(want, round), 99);
    }
    stir_on_gpu(values, count, 7, stream);
    HIP(hipStreamSynchronize(stream));
    expect("values", {values, values + count}, stirred(want, 7));
    return finish();
}
