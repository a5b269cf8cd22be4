#include "isa/constants.h"

static const struct {
    uint16_t f16;
    uint32_t f32;
    uint64_t f64;
    char text[12], f16_text[8];
} inline_floats[WJ_INLINE_FLOAT_COUNT] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000, "0.5", "0x3800"},
    {0xb800, 0xbf000000, 0xbfe0000000000000, "-0.5", "0xb800"},
    {0x3c00, 0x3f800000, 0x3ff0000000000000, "1.0", "0x3c00"},
    {0xbc00, 0xbf800000, 0xbff0000000000000, "-1.0", "0xbc00"},
    {0x4000, 0x40000000, 0x4000000000000000, "2.0", "0x4000"},
    {0xc000, 0xc0000000, 0xc000000000000000, "-2.0", "0xc000"},
    {0x4400, 0x40800000, 0x4010000000000000, "4.0", "0x4400"},
    {0xc400, 0xc0800000, 0xc010000000000000, "-4.0", "0xc400"},
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882, "0.15915494", "0x3118"}, // 1 / (2 pi)
};

// Only float operands get 16-bit patterns: 16-bit integer operands see the f32 pattern.
static uint64_t float_bits(unsigned index, wj_data_type type) {
    if (wj_is_64_bit(type))
        return inline_floats[index].f64;
    if (type == WJ_DATA_F16 || type == WJ_DATA_PK_F16)
        return inline_floats[index].f16;
    if (type == WJ_DATA_BF16 || type == WJ_DATA_PK_BF16)
        return inline_floats[index].f32 >> 16;
    return inline_floats[index].f32;
}

bool wj_inline_constant(unsigned source, wj_data_type type, uint64_t *value) {
    if (source - WJ_SOURCE_FIRST_FLOAT < WJ_INLINE_FLOAT_COUNT) {
        *value = float_bits(source - WJ_SOURCE_FIRST_FLOAT, type);
        return true;
    }
    if (source < WJ_SOURCE_ZERO || source >= WJ_SOURCE_MINUS_ONE - WJ_INLINE_MIN)
        return false;
    int64_t number = source < WJ_SOURCE_MINUS_ONE ? (int64_t)source - WJ_SOURCE_ZERO
                                                  : WJ_SOURCE_MINUS_ONE - 1 - (int64_t)source;
    *value = wj_is_64_bit(type) ? (uint64_t)number : (uint32_t)number;
    return true;
}

uint64_t wj_literal_value(uint32_t literal, wj_data_type type) {
    if (type == WJ_DATA_F64)
        return (uint64_t)literal << 32;
    return type == WJ_DATA_I64 ? (uint64_t)(int32_t)literal : literal;
}

const char *wj_inline_float_text(uint64_t value, wj_data_type type) {
    for (unsigned i = 0; i < WJ_INLINE_FLOAT_COUNT; i++) {
        if (value != float_bits(i, type))
            continue;
        // LLVM shows a 16-bit integer operand the f16 pattern, though it assembles the f32 one.
        if (wj_is_16_bit(type) && type < WJ_DATA_BF16)
            return inline_floats[i].f16_text;
        bool needs_more_digits = i == WJ_INLINE_FLOAT_COUNT - 1 && wj_is_64_bit(type);
        return needs_more_digits ? "0.15915494309189532" : inline_floats[i].text;
    }
    return NULL;
}
