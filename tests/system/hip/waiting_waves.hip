// The waves of one workgroup take turns through LDS, last wave first, with no barrier.
// wavejit: --threads 1
#include "check.h"

__global__ void take_turns(unsigned *out) {
    __shared__ volatile unsigned turn, value;
    unsigned waves = blockDim.x / warpSize, place = waves - 1 - threadIdx.x / warpSize;
    if (threadIdx.x == 0)
        turn = value = 0;
    __syncthreads();
    if (threadIdx.x % warpSize == 0)
        for (unsigned mine = place; mine < 5 * waves; mine += waves) {
            while (turn != mine) {
            }
            out[mine] = value = mix(value + place);
            __threadfence_block();
            turn = mine + 1;
        }
}

int main() {
    unsigned waves = 256 / properties().warpSize, value = 0;
    Buffer<unsigned> out(5 * waves);
    take_turns<<<1, 256>>>(out.data);
    expect("turns", out.read(),
           tabulate(out.count, [&](unsigned i) { return value = mix(value + i % waves); }));
    return finish();
}
