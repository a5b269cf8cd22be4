// Votes inside a divergent branch, in a workgroup whose last wave is partial.
#include "check.h"

struct Vote {
    uint64_t ballot;
    unsigned all, any, lane, first;
};

__global__ void vote(Vote *out, const unsigned *in) {
    unsigned value = in[threadIdx.x];
    if (value % 3)
        out[threadIdx.x] = {__ballot(value & 8), unsigned(__all(value % 64 != 1)),
                            unsigned(__any(value % 64 == 2)), __lane_id(),
                            unsigned(__builtin_amdgcn_readfirstlane(value))};
}

int main() {
    const unsigned count = 1000, wave = properties().warpSize;
    auto v = random_words(count);
    Buffer<unsigned> in(v);
    Buffer<Vote> out(count);
    vote<<<1, count>>>(out.data, in.data);
    expect("votes", out.read(), tabulate(count, [&](unsigned i) {
               Vote want = {0, 1, 0, i % wave, 0};
               unsigned base = i - i % wave;
               for (unsigned j = std::min(base + wave, count); j-- > base;)
                   if (v[j] % 3) {
                       want.ballot |= uint64_t(v[j] >> 3 & 1) << (j - base);
                       want.all &= v[j] % 64 != 1;
                       want.any |= v[j] % 64 == 2;
                       want.first = v[j];
                   }
               return v[i] % 3 ? want : Vote{};
           }));
    return finish();
}
