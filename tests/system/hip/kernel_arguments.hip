// Arguments of every size and alignment, and a structure that is indexed at run time.
#include "check.h"

struct Table {
    uint16_t entries[700];
};

BOTH double combine(unsigned i, int8_t a, double b, uint16_t c, const Table &table, bool d,
                    int64_t e, float3 f) {
    return a + b * c + table.entries[mix(i) % 700] + (d ? e : -e) + f.x * f.z - f.y;
}

__global__ void kernel(int8_t a, double b, uint16_t c, Table table, bool d, int64_t e, float3 f,
                       double *out) {
    out[threadIdx.x] = combine(threadIdx.x, a, b, c, table, d, e, f);
}

// It fills the 4 KiB that arguments may have, so the hidden ones lie beyond.
struct Full {
    unsigned *out;
    unsigned words[1022];
};

__global__ void copy_the_end(Full full) {
    full.out[threadIdx.x] = full.words[1022 - blockDim.x + threadIdx.x] + full.words[1021];
}

void fill_the_arguments() {
    Buffer<unsigned> out(64);
    Full full = {out.data, {}};
    for (unsigned i = 0; i < 1022; i++)
        full.words[i] = mix(i);
    copy_the_end<<<1, 64>>>(full);
    expect("4 KiB", out.read(), tabulate(64, [](unsigned i) { return mix(958 + i) + mix(1021); }));
}

int main() {
    fill_the_arguments();
    Table table;
    Buffer<double> out(100);
    for (int round = 0; round < 3; round++) {
        for (unsigned i = 0; i < 700; i++)
            table.entries[i] = mix(i + round);
        float3 f = make_float3(1.5, round, -7);
        kernel<<<1, 100>>>(-5, 0.1, 65000, table, round & 1, 1ll << 40, f, out.data);
        expect("arguments", out.read(), tabulate(100, [&](unsigned i) {
                   return combine(i, -5, 0.1, 65000, table, round & 1, 1ll << 40, f);
               }));
    }
    return finish();
}
