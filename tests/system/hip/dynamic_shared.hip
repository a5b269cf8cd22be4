// Dynamic shared memory beside static, from a few bytes up to all that a workgroup may have.
#include "check.h"

__global__ void reverse(uint64_t *values, unsigned count) {
    extern __shared__ uint64_t staged[];
    __shared__ uint64_t first;
    values += blockIdx.x * count;
    if (threadIdx.x == 0)
        first = values[0];
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        staged[i] = values[i];
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        values[i] = staged[count - 1 - i] + first;
}

int main() {
    for (unsigned count : {1u, 100u, 1025u, unsigned(properties().sharedMemPerBlock / 8 - 2)}) {
        auto values = tabulate(5 * count, [](unsigned i) { return uint64_t(mix(i)) * mix(~i); });
        Buffer<uint64_t> buffer(values);
        reverse<<<5, 200, count * 8>>>(buffer.data, count);
        expect("reversed", buffer.read(), tabulate(values.size(), [&](unsigned i) {
                   unsigned base = i - i % count;
                   return values[base + count - 1 - i % count] + values[base];
               }));
    }
    return finish();
}
