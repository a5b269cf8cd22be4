// __constant__ and __device__ variables, reached from kernels and from the host.
#include "check.h"

__constant__ unsigned weights[32];
__device__ unsigned initialised[4] = {11, 22, 33, 44};
__device__ unsigned results[128];

__global__ void weigh() {
    unsigned i = threadIdx.x;
    results[i] += weights[i % 32] * initialised[i % 4] + weights[7];
}

int main() {
    std::vector<unsigned> want(128), got(128);
    for (unsigned round = 0; round < 2; round++) {
        auto values = random_words(32, round);
        HIP(hipMemcpyToSymbol(HIP_SYMBOL(weights), values.data(), sizeof weights));
        weigh<<<1, 128>>>();
        for (unsigned i = 0; i < 128; i++)
            want[i] += values[i % 32] * 11 * (i % 4 + 1) + values[7];
        HIP(hipMemcpyFromSymbol(got.data(), HIP_SYMBOL(results), sizeof results));
        expect("results", got, want);
    }
    return finish();
}
