// A grid-stride loop over bytes into shared bins, merged by global atomics.
#include "check.h"

__global__ void count_bytes(unsigned *bins, const uint8_t *bytes, unsigned count) {
    __shared__ unsigned local[256];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = global_id(); i < count; i += gridDim.x * blockDim.x)
        atomicAdd(&local[bytes[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

int main() {
    auto bytes = tabulate(200003, [](unsigned i) { return uint8_t(mix(i) & mix(~i)); });
    Buffer<uint8_t> in(bytes);
    Buffer<unsigned> bins(256);
    count_bytes<<<13, 256>>>(bins.data, in.data, bytes.size());
    std::vector<unsigned> want(256);
    for (uint8_t byte : bytes)
        want[byte]++;
    expect("bins", bins.read(), want);
    return finish();
}
