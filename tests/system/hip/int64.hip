// 64-bit and 128-bit arithmetic, which the GPU builds from carries.
#include "expressions.h"

int main() {
    EXACT(uint64_t, a + b - c);
    EXACT(uint64_t, a *b + c);
    EXACT(uint64_t, (a << (b & 63)) ^ (c >> (a & 63)));
    EXACT(uint64_t, uint64_t(uint32_t(a)) * uint32_t(b) + c);
    EXACT(uint64_t, uint64_t((__uint128_t(a) * b + c) >> 64));
    EXACT(uint64_t, uint64_t((__uint128_t(a) << 64 | b) >> (c & 127)));
    EXACT(uint64_t, a < b ? c : a);
    EXACT(int64_t, a >> (b & 63));
    EXACT(int64_t, int64_t(int32_t(a)) * int32_t(b) + (c >> 2));
    EXACT(int64_t, std::max(a, std::min(b, c)));
    return finish();
}
