// Values that are the same in every lane, which the compiler keeps in scalar registers.
#include "check.h"

BOTH uint64_t churn(uint64_t x, uint32_t y, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++) {
        int32_t low = x;
        x = x * 0x9e3779b97f4a7c15 + (int64_t(x) >> (y & 63)) + __builtin_popcountll(x);
        y += std::min(low, int32_t(y)) + (low >> 7 & 0x3ff) + int8_t(y) + int16_t(low);
        if (y & 4)
            x ^= ~uint64_t(y) << (low & 31);
        else
            y = __builtin_bitreverse32(y) - __builtin_clz(low | 1) + (low / 2 < 0 ? -(low / 2) : 1);
    }
    return x + y;
}

__global__ void uniform(uint64_t *out, const uint32_t *__restrict__ seeds, uint64_t start) {
    out[global_id()] = churn(start, seeds[blockIdx.x], blockIdx.x) + threadIdx.x;
}

int main() {
    auto seeds = random_words(60);
    Buffer<uint32_t> in(seeds);
    Buffer<uint64_t> out(60 * 8);
    uniform<<<60, 8>>>(out.data, in.data, 0xfedcba9876543210);
    expect("churn", out.read(), tabulate(out.count, [&](unsigned i) {
               return churn(0xfedcba9876543210, seeds[i / 8], i / 8) + i % 8;
           }));
    return finish();
}
