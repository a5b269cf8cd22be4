// Vectors that stay in registers and are indexed at run time, uniformly and per lane.
#include "check.h"

typedef uint32_t words __attribute__((ext_vector_type(32)));

BOTH uint32_t stir(uint32_t seed, uint32_t index_seed) {
    words v;
#pragma unroll
    for (int i = 0; i < 32; i++)
        v[i] = seed * (2 * i + 1);
#pragma unroll 1
    for (unsigned i = 0; i < 24; i++)
        v[mix(index_seed + i) % 32] += v[mix(index_seed - i) % 32] ^ i;
    uint32_t sum = 0;
#pragma unroll
    for (int i = 0; i < 32; i++)
        sum = sum * 33 + v[i];
    return sum;
}

int main(int argc, char **) {
    agree("uniform index", 300, [=](unsigned i) { return stir(mix(i), argc); });
    agree("divergent index", 300, [](unsigned i) { return stir(mix(i), i); });
    return finish();
}
