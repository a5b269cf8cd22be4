// The formats of matrix elements and of the small floats that conversions read and write.
#pragma once

#include "ir/ir.h"

typedef enum {
    WJ_SPECIALS_NONE,    // Every code is a number.
    WJ_SPECIALS_IEEE,    // The highest exponent holds infinities and NaNs.
    WJ_SPECIALS_TOP_NAN, // The largest magnitude is NaN.
    WJ_SPECIALS_ONE_NAN, // What would be -0 is NaN.
} wj_specials;

typedef struct {
    uint8_t width;
    uint8_t fraction; // How many bits it has. Integers have none.
    uint16_t bias;
    wj_specials specials;
} wj_element_format;

static inline wj_element_format wj_element_format_of(wj_element element) {
    static const wj_element_format formats[] = {
        [WJ_ELEMENT_F32] = {32, 23, 127, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_F64] = {64, 52, 1023, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_XF32] = {32, 23, 127, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_F16] = {16, 10, 15, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_BF16] = {16, 7, 127, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_FP8] = {8, 3, 7, WJ_SPECIALS_TOP_NAN},
        [WJ_ELEMENT_BF8] = {8, 2, 15, WJ_SPECIALS_IEEE},
        [WJ_ELEMENT_FP8_FNUZ] = {8, 3, 8, WJ_SPECIALS_ONE_NAN},
        [WJ_ELEMENT_BF8_FNUZ] = {8, 2, 16, WJ_SPECIALS_ONE_NAN},
        [WJ_ELEMENT_FP6] = {6, 3, 1, WJ_SPECIALS_NONE},
        [WJ_ELEMENT_BF6] = {6, 2, 3, WJ_SPECIALS_NONE},
        [WJ_ELEMENT_FP4] = {4, 1, 1, WJ_SPECIALS_NONE},
        [WJ_ELEMENT_I8] = {.width = 8},
        [WJ_ELEMENT_U8] = {.width = 8},
        [WJ_ELEMENT_I4] = {.width = 4},
        [WJ_ELEMENT_U4] = {.width = 4},
    };
    return formats[element];
}

static inline uint32_t wj_element_sign(wj_element_format format) {
    return 1U << (format.width - 1);
}

// The code of the largest finite number.
static inline uint32_t wj_element_largest(wj_element_format format) {
    uint32_t top = wj_element_sign(format) - 1;
    if (format.specials == WJ_SPECIALS_IEEE)
        return top - (1U << format.fraction);
    return top - (format.specials == WJ_SPECIALS_TOP_NAN);
}

// The bits of 2^power as a normal f32.
static inline uint32_t wj_f32_power(int power) {
    return (uint32_t)(127 + power) << 23;
}
