// Inline constants: the values that a source field can name without a literal.
#pragma once

#include "isa/isa.h"

enum {
    WJ_SOURCE_ZERO = 128,        // Then 1 to 64.
    WJ_SOURCE_MINUS_ONE = 193,   // Then -2 to -16.
    WJ_SOURCE_FIRST_FLOAT = 240, // Then the other inline floats.
    WJ_SOURCE_LITERAL = 255,
    WJ_SOURCE_VGPR0 = 256,
    WJ_INLINE_MIN = -16,
    WJ_INLINE_MAX = 64,
    WJ_INLINE_FLOAT_COUNT = 9,
};

// Returns false if `source` names no inline constant.
bool wj_inline_constant(unsigned source, wj_data_type type, uint64_t *value);

uint64_t wj_literal_value(uint32_t literal, wj_data_type type);

// The text of the inline float that has this value for this type, or NULL.
const char *wj_inline_float_text(uint64_t value, wj_data_type type);
