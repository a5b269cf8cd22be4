// Turns the inputs of matrix instructions into f32, in order of depth, whatever their layout.
#include "backend/cpu/handlers/simd/matrices.h"
#include "ir/elements.h"

WJ_INLINE vu32 from_integers(vu32 x) {
    return (vu32) __builtin_convertvector((vi32)x, vf32);
}

WJ_INLINE vu32 from_small_floats(wj_element_format format, vu32 x) {
    uint32_t sign = wj_element_sign(format), largest = wj_element_largest(format);
    vi32 size = (vi32)(x & (sign - 1));
    vf32 step = (vf32)splat(wj_f32_power(1 - format.bias - format.fraction));
    vu32 bits = choose(size < 1 << format.fraction, (vu32)((vf32)from_integers((vu32)size) * step),
                       ((vu32)size << (23 - format.fraction)) + wj_f32_power(-format.bias));
    if (format.specials == WJ_SPECIALS_TOP_NAN)
        bits = choose(size > (int32_t)largest, splat(QUIET_NAN), bits);
    if (format.specials == WJ_SPECIALS_ONE_NAN)
        bits = choose((x & (2 * sign - 1)) == sign, splat(QUIET_NAN), bits);
    return bits | (x & sign) << (32 - format.width);
}

// The element in the low bits, as an f32.
WJ_INLINE vu32 widen_element(wj_element element, vu32 x) {
    unsigned width = wj_element_format_of(element).width;
    switch (element) {
    case WJ_ELEMENT_XF32: return choose((vi32)(x & INT32_MAX) > 0x7f800000, x, x & 0xffffe000);
    case WJ_ELEMENT_F16: return from_half(x);
    case WJ_ELEMENT_BF16: return x << 16;
    case WJ_ELEMENT_BF8: return from_half(x << 8);
    case WJ_ELEMENT_I8:
    case WJ_ELEMENT_I4: return from_integers((vu32)((vi32)(x << (32 - width)) >> (32 - width)));
    case WJ_ELEMENT_U8:
    case WJ_ELEMENT_U4: return from_integers(x & ((1U << width) - 1));
    default: return from_small_floats(wj_element_format_of(element), x);
    }
}

WJ_INLINE void unpack_as(wj_element element, arrangement shape, unsigned depth, const wj_row *rows,
                         uint32_t *to) {
    unsigned width = wj_element_format_of(element).width, size = shape.size;
    unsigned batch = width == 6 ? 16 : 32 / width; // Items that fill whole dwords, within a run.
    dealing how = deal_input(shape, depth, width);
    for (unsigned first = 0; first < depth >> how.groups; first += batch) {
        const wj_row *from = rows + first * width / 32;
        for (unsigned group = 0; group < 1U << how.groups; group++) {
            uint32_t *run = to + depth_of(how, first, group) * size;
            FOR_VECTORS (index, size) {
                UNROLLED
                for (unsigned bit = 0; bit < batch * width; bit += width) {
                    vu32 x = load(from[bit / 32] + group * size + index) >> bit % 32;
                    if (bit % 32 + width > 32)
                        x |= load(from[bit / 32 + 1] + group * size + index) << (32 - bit % 32);
                    store(run + bit / width * size + index, widen_element(element, x));
                }
            }
        }
    }
}

void WJ_FOR_THIS_SIMD(wj_unpack_input)(wj_element element, arrangement shape, unsigned depth,
                                       const wj_row *rows, uint32_t *to) {
    switch (element) {
#define CASE(name)                                                                                 \
    case WJ_ELEMENT_##name: unpack_as(WJ_ELEMENT_##name, shape, depth, rows, to); break
        CASE(XF32);
        CASE(F16);
        CASE(BF16);
        CASE(FP8);
        CASE(BF8);
        CASE(FP8_FNUZ);
        CASE(BF8_FNUZ);
        CASE(FP6);
        CASE(BF6);
        CASE(FP4);
        CASE(I8);
        CASE(U8);
        CASE(I4);
        CASE(U4);
#undef CASE
    case WJ_ELEMENT_F32:
    case WJ_ELEMENT_F64: break; // Only WJ_LAYOUT_BLOCKS has these.
    }
}

// Each pair in A stands for four depths, and two bits for each item say which one it is.
void WJ_FOR_THIS_SIMD(wj_find_partners)(wj_matrix matrix, arrangement shape,
                                        const uint32_t *indices, uint32_t *partners) {
    unsigned depth = matrix.depth / 2U;
    dealing how = deal_input(shape, depth, wj_element_format_of(matrix.element).width);
    for (unsigned item = 0; item < depth >> how.groups; item++) {
        for (unsigned group = 0; group < 1U << how.groups; group++) {
            unsigned k = depth_of(how, item, group);
            FOR_VECTORS (row, shape.size) {
                vu32 chosen = load(indices + group * shape.size + row) >> 2 * item & 3;
                store(partners + k * shape.size + row, (k / 2 * 4 + chosen)
                                                           << logarithm(shape.size));
            }
        }
    }
}
