// A switch on each lane's own value becomes a web of masks, one of whose ways leaves early.
#include "check.h"

template <unsigned ways>
__host__ __device__ void choose(unsigned *out, const unsigned *a, const unsigned *b, size_t i) {
    unsigned v = a[i];
    switch (v % ways) {
    case 0: v = v * 3 + 1; break;
    case 1: v = b[i] >> 2; break;
    case 2: v = __builtin_popcount(v); break;
    case 4: out[i] = v; [[fallthrough]];
    case 5: v ^= b[i] + out[i]; break;
    default: out[i] = __builtin_clz(v | 1); return;
    }
    out[i] = v;
}

template <unsigned ways>
__global__ void kernel(unsigned *out, const unsigned *a, const unsigned *b) {
    choose<ways>(out, a, b, size_t(blockIdx.x) * 256 + threadIdx.x);
}

template <unsigned ways> void check() {
    constexpr unsigned count = 1024;
    auto a = random_words(count, 1), b = random_words(count, 2), want = random_words(count, 3);
    Buffer<unsigned> on_a(a), on_b(b), out(want);
    kernel<ways><<<count / 256, 256>>>(out.data, on_a.data, on_b.data);
    for (unsigned i = 0; i < count; i++)
        choose<ways>(want.data(), a.data(), b.data(), i);
    expect("chosen", out.read(), want);
}

int main() {
    check<4>();
    check<7>();
    return finish();
}
