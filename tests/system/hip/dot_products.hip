// Packed dot products of 4-bit, 8-bit and 16-bit integers.
// targets: gfx9 rdna2
#include "expressions.h"

typedef int16_t shorts __attribute__((ext_vector_type(2)));

int64_t dot(uint32_t a, uint32_t b, int bits, bool is_signed) {
    auto field = [&](uint32_t x, int at) -> int64_t {
        x <<= 32 - bits - at;
        return is_signed ? int64_t(int32_t(x) >> (32 - bits)) : x >> (32 - bits);
    };
    int64_t sum = 0;
    for (int at = 0; at < 32; at += bits)
        sum += field(a, at) * field(b, at);
    return sum;
}

int main() {
    DEFINED_AS(uint32_t, __builtin_amdgcn_udot4(a, b, c, false), uint32_t(dot(a, b, 8, false) + c));
    DEFINED_AS(uint32_t, __builtin_amdgcn_udot8(a, b, c, false), uint32_t(dot(a, b, 4, false) + c));
    DEFINED_AS(int, __builtin_amdgcn_sdot4(a, b, c, false), int(dot(a, b, 8, true) + c));
    DEFINED_AS(int, __builtin_amdgcn_sdot8(a, b, c, false), int(dot(a, b, 4, true) + c));
    DEFINED_AS(int, __builtin_amdgcn_sdot2(bits_as<shorts>(a), bits_as<shorts>(b), c, false),
               int(dot(a, b, 16, true) + c));
    DEFINED_AS(int, __builtin_amdgcn_sdot4(a, b, c, true),
               int(std::clamp<int64_t>(dot(a, b, 8, true) + c, INT32_MIN, INT32_MAX)));
    return finish();
}
