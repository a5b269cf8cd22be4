// Counting, reversing, permuting and extracting bits.
#include "expressions.h"

template <class T> T reversed(T x) {
    T result = 0;
    for (unsigned i = 0; i < 8 * sizeof(T); i++)
        result = result << 1 | (x >> i & 1);
    return result;
}

uint32_t permuted(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= uint32_t(bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

int main() {
    DEFINED_AS(uint32_t, __popc(a) + b, __builtin_popcount(a) + b);
    DEFINED_AS(uint64_t, __popcll(a), __builtin_popcountll(a));
    DEFINED_AS(uint32_t, __clz(a), a ? __builtin_clz(a) : 32);
    DEFINED_AS(uint64_t, __clzll(a), a ? __builtin_clzll(a) : 64);
    DEFINED_AS(uint32_t, __ffs(a), __builtin_ffs(a));
    DEFINED_AS(uint32_t, __brev(a), reversed(a));
    DEFINED_AS(uint64_t, __brevll(a), reversed(a));
    DEFINED_AS(uint32_t, __byte_perm(a, b, c & 0x7777), permuted(uint64_t(b) << 32 | a, c));
    DEFINED_AS(uint32_t, __builtin_amdgcn_alignbit(a, b, c),
               uint32_t((uint64_t(a) << 32 | b) >> (c & 31)));
    DEFINED_AS(uint32_t, __builtin_amdgcn_ubfe(a, b, c), a >> (b & 31) & ((1u << (c & 31)) - 1));
    DEFINED_AS(uint32_t, __usad(a, b, c), (a > b ? a - b : b - a) + c);
    DEFINED_AS(uint32_t, __umul24(a, b), (a & 0xffffff) * (b & 0xffffff));
    // Unoptimised, clang 22 moves each half of this with v_mov_b16 on gfx11, and loses the rest.
    // The host's pass does not know the target, so all go without.
#if defined(__OPTIMIZE__) || __clang_major__ != 22
    EXACT(uint64_t, __builtin_bswap64(a));
#endif
    EXACT(uint32_t, __builtin_rotateleft32(a, b));
    return finish();
}
