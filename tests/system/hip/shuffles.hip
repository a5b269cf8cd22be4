// Every kind of shuffle at each width, and lanes that talk through LDS with no barrier.
#include "check.h"

struct Seen {
    unsigned indexed, up, down, through_lds;
    double crossed;
};

__global__ void shuffle(Seen *out, const unsigned *in, int width) {
    __shared__ volatile unsigned slots[128];
    unsigned value = in[threadIdx.x];
    slots[threadIdx.x] = value;
    __builtin_amdgcn_wave_barrier();
    out[threadIdx.x] = {__shfl(value, value % width, width), __shfl_up(value, 3, width),
                        __shfl_down(value, 2, width), slots[threadIdx.x ^ (width - 1)],
                        __shfl_xor(value / 3.0, width / 2, width)};
}

int main() {
    auto v = random_words(128);
    Buffer<unsigned> in(v);
    Buffer<Seen> out(128);
    for (unsigned width = 2; width <= unsigned(properties().warpSize); width *= 2) {
        shuffle<<<1, 128>>>(out.data, in.data, width);
        expect("shuffles", out.read(), tabulate(128, [&](unsigned i) {
                   unsigned lane = i % width;
                   return Seen{v[i - lane + v[i] % width], v[lane >= 3 ? i - 3 : i],
                               v[lane + 2 < width ? i + 2 : i], v[i ^ (width - 1)],
                               v[i ^ width / 2] / 3.0};
               }));
    }
    return finish();
}
