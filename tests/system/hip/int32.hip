// 32-bit arithmetic, shifts, comparisons and the three-operand forms that they fuse into.
#include "expressions.h"

int main() {
    EXACT(uint32_t, a + b + c);
    EXACT(uint32_t, a - b * c);
    EXACT(uint32_t, (a << (b & 31)) + c);
    EXACT(uint32_t, (a >> (b & 31)) | (c & ~a));
    EXACT(uint32_t, (a & b) | (~a & c));
    EXACT(uint32_t, ~(a ^ b) + c);
    EXACT(uint32_t, uint32_t(uint64_t(a) * b >> 32));
    EXACT(uint32_t, (a & 0xffffff) * (b & 0xffffff) + c);
    EXACT(uint32_t, a + b < a ? ~0u : a + b);
    EXACT(uint32_t, std::min(a, std::min(b, c)));
    EXACT(int32_t, a >> (b & 31));
    EXACT(int32_t, int32_t(int64_t(a) * b >> 32));
    EXACT(int32_t, std::max(std::min(a, b), std::min(std::max(a, b), c)));
    EXACT(int32_t, (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (unsigned(a) > unsigned(c)));
    return finish();
}
