// More live values than a lane has registers: the highest registers, and spills.
#include "check.h"

constexpr unsigned live = 288;

BOTH uint32_t juggle(const uint32_t *in, unsigned rounds) {
    uint32_t v[live], sum = 0;
#pragma unroll
    for (unsigned i = 0; i < live; i++)
        v[i] = in[i];
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++)
#pragma unroll
        for (unsigned i = 0; i < live; i++)
            v[i] += v[(i + 101) % live];
#pragma unroll
    for (unsigned i = 0; i < live; i++)
        sum = sum * 3 + v[i];
    return sum;
}

__global__ __launch_bounds__(128) void kernel(uint32_t *out, const uint32_t *in, unsigned rounds) {
    out[global_id()] = juggle(in + global_id(), rounds);
}

int main() {
    auto values = random_words(256 + live);
    Buffer<uint32_t> in(values), out(256);
    kernel<<<2, 128>>>(out.data, in.data, 3);
    expect("sums", out.read(), tabulate(256, [&](unsigned i) { return juggle(&values[i], 3); }));
    return finish();
}
