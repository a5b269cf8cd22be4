// Contended atomics on global and shared memory, chosen so that order does not matter.
#include "check.h"

struct Totals {
    unsigned long long wide_sum, wide_max;
    double double_sum;
    float float_sum;
    int low, high;
    unsigned sum, difference, ands, ors, xors, wrapped, product;
};

constexpr Totals start = {0, 0, 0, 0, 0, 0, 0, 0, ~0u, 0, 0, 0, 1};
constexpr unsigned block = 256, blocks = 24;

__device__ void contribute(Totals *t, unsigned x) {
    atomicAdd(&t->wide_sum, x * 4099ull);
    atomicMax(&t->wide_max, x * 4099ull);
    atomicAdd(&t->double_sum, double(x));
    atomicAdd(&t->float_sum, float(x % 64));
    atomicMin(&t->low, int(x));
    atomicMax(&t->high, int(x));
    atomicAdd(&t->sum, x);
    atomicSub(&t->difference, x);
    atomicAnd(&t->ands, ~(1u << x % 29));
    atomicOr(&t->ors, 1u << x % 29);
    atomicXor(&t->xors, x);
    atomicInc(&t->wrapped, 99);
    for (unsigned seen = 1, old; (old = atomicCAS(&t->product, seen, seen * (x | 1))) != seen;)
        seen = old;
}

Totals total(unsigned first, unsigned count) {
    Totals t = start;
    for (unsigned i = first; i < first + count; i++) {
        unsigned x = mix(i);
        t = {t.wide_sum + x * 4099ull,
             std::max(t.wide_max, x * 4099ull),
             t.double_sum + x,
             t.float_sum + x % 64,
             std::min(t.low, int(x)),
             std::max(t.high, int(x)),
             t.sum + x,
             t.difference - x,
             t.ands & ~(1u << x % 29),
             t.ors | 1u << x % 29,
             t.xors ^ x,
             (t.wrapped + 1) % 100,
             t.product * (x | 1)};
    }
    return t;
}

__global__ void accumulate(Totals *whole, Totals *parts) {
    __shared__ Totals part;
    if (threadIdx.x == 0)
        part = parts[blockIdx.x];
    __syncthreads();
    contribute(whole, mix(global_id()));
    contribute(&part, mix(global_id()));
    __syncthreads();
    if (threadIdx.x == 0)
        parts[blockIdx.x] = part;
}

int main() {
    Buffer<Totals> whole(std::vector<Totals>(1, start)), parts(std::vector<Totals>(blocks, start));
    accumulate<<<blocks, block>>>(whole.data, parts.data);
    expect("global", whole.read(), {total(0, blocks * block)});
    expect("shared", parts.read(),
           tabulate(blocks, [](unsigned i) { return total(i * block, block); }));
    return finish();
}
