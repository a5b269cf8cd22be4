#include "ir/lift/small_floats.h"

#include "ir/lift/floats.h"

enum { F32_FRACTION = 23, F32_BIAS = 127, F32_INFINITY = 0x7f800000, F32_NAN = 0x7fc00000 };

wj_element wj_native_element(const wj_lifter *l, wj_element element) {
    if (l->facts->fnuz_fp8 && element == WJ_ELEMENT_FP8)
        return WJ_ELEMENT_FP8_FNUZ;
    return l->facts->fnuz_fp8 && element == WJ_ELEMENT_BF8 ? WJ_ELEMENT_BF8_FNUZ : element;
}

static wj_value replace(wj_lifter *l, wj_value when, uint32_t constant, wj_value otherwise) {
    return wj_ir_select(l->ir, when, wj_ir_u32(l->ir, constant), otherwise);
}

static wj_value widen_small(wj_lifter *l, wj_value bits, wj_element_format format) {
    uint32_t sign = wj_element_sign(format);
    wj_value size = wj_op_k(l, WJ_OP_AND, bits, sign - 1);
    wj_value subnormal = wj_op_k(l, WJ_OP_FMUL, wj_op1(l, WJ_OP_F32_FROM_I32, size),
                                 wj_f32_power(1 - format.bias - format.fraction));
    wj_value normal = wj_op_k(l, WJ_OP_SHL, size, F32_FRACTION - format.fraction);
    normal = wj_op_k(l, WJ_OP_ADD, normal, wj_f32_power(-format.bias));
    wj_value value = wj_ir_select(l->ir, wj_compare_k(l, size, WJ_LESS, 1U << format.fraction),
                                  subnormal, normal);
    if (format.specials == WJ_SPECIALS_TOP_NAN)
        value = replace(l, wj_compare_k(l, size, WJ_EQUAL, sign - 1), F32_NAN, value);
    if (format.specials == WJ_SPECIALS_ONE_NAN)
        value =
            replace(l, wj_compare_k(l, wj_bits(l, bits, 0, format.width, false), WJ_EQUAL, sign),
                    F32_NAN, value);
    wj_value negative = wj_op_k(l, WJ_OP_AND, bits, sign);
    return wj_op2(l, WJ_OP_OR, value, wj_op_k(l, WJ_OP_SHL, negative, 32 - format.width));
}

wj_value wj_element_widen(wj_lifter *l, wj_value bits, wj_element element) {
    switch (element) {
    case WJ_ELEMENT_F32: return bits;
    case WJ_ELEMENT_F16: return wj_op1(l, WJ_OP_F32_FROM_F16, bits);
    case WJ_ELEMENT_BF16: return wj_op_k(l, WJ_OP_SHL, bits, 16);
    case WJ_ELEMENT_BF8: return wj_op1(l, WJ_OP_F32_FROM_F16, wj_op_k(l, WJ_OP_SHL, bits, 8));
    default: return widen_small(l, bits, wj_element_format_of(element));
    }
}

// The next three give the code for an f32 with no sign, as if the exponent had no upper limit.
static wj_value rebias(wj_lifter *l, wj_value size, wj_element_format format) {
    return wj_op_k(l, WJ_OP_SUB, size, wj_f32_power(-format.bias));
}

static wj_value round_to_nearest(wj_lifter *l, wj_value size, wj_element_format format) {
    unsigned dropped = F32_FRACTION - format.fraction;
    wj_value odd = wj_bits(l, size, dropped, 1, false);
    wj_value sum = wj_op_k(l, WJ_OP_ADD, rebias(l, size, format), (1U << (dropped - 1)) - 1);
    wj_value code = wj_op_k(l, WJ_OP_SHR_U, wj_op2(l, WJ_OP_ADD, sum, odd), dropped);
    if (format.bias == F32_BIAS)
        return code;
    // The last place of this number is the format's smallest step.
    uint32_t shifter = wj_f32_power(1 - format.bias + (int)dropped);
    wj_value steps = wj_op_k(l, WJ_OP_SUB, wj_op_k(l, WJ_OP_FADD, size, shifter), shifter);
    return wj_ir_select(l->ir, wj_compare_k(l, size, WJ_LESS, wj_f32_power(1 - format.bias)), steps,
                        code);
}

static wj_value round_at_random(wj_lifter *l, wj_value size, wj_element_format format,
                                wj_value random) {
    unsigned dropped = F32_FRACTION - format.fraction;
    wj_value fixed = rebias(l, size, format);
    if (format.bias != F32_BIAS) {
        wj_value small = wj_op_k(l, WJ_OP_FMUL, size, wj_f32_power(F32_FRACTION + format.bias - 1));
        fixed = wj_ir_select(l->ir, wj_compare_k(l, size, WJ_LESS, wj_f32_power(1 - format.bias)),
                             wj_op1(l, WJ_OP_I32_FROM_FLOAT, small), fixed);
    }
    wj_value sum = wj_op2(l, WJ_OP_ADD, fixed, wj_op_k(l, WJ_OP_SHR_U, random, 32 - dropped));
    return wj_op_k(l, WJ_OP_SHR_U, sum, dropped);
}

// The code after the largest number is infinity, or NaN where there is none. The formats with
// neither saturate. `original` is the size before any scaling.
static wj_value limit(wj_lifter *l, wj_value code, wj_value original, wj_element_format format) {
    uint32_t largest = wj_element_largest(format);
    if (format.specials == WJ_SPECIALS_NONE)
        return wj_op_k(l, WJ_OP_MIN_U, code, largest);
    // FP16_OVFL keeps a true infinity in 16 bits, but not in 8.
    unsigned unsaturated = WJ_GREATER | (format.width == 16 ? WJ_EQUAL : 0);
    if (l->mode & WJ_MODE_FP16_OVERFLOW)
        code = replace(l, wj_compare_k(l, original, unsaturated, F32_INFINITY), largest + 1,
                       wj_op_k(l, WJ_OP_MIN_U, code, largest));
    else
        code = wj_op_k(l, WJ_OP_MIN_U, code, largest + 1);
    if (format.specials != WJ_SPECIALS_IEEE)
        return code;
    return replace(l, wj_compare_k(l, original, WJ_GREATER, F32_INFINITY),
                   wj_element_sign(format) - 1, code);
}

wj_value wj_element_narrow_scaled(wj_lifter *l, wj_value value, wj_value factor, wj_element element,
                                  wj_value random) {
    wj_element_format format = wj_element_format_of(element);
    wj_value original = wj_float_abs(l, value), size = original;
    if (factor) {
        size = wj_float_abs(l, wj_op2(l, WJ_OP_FMUL, original, factor));
        original = wj_ir_select(l->ir, wj_float_is_nan(l, size), size, original);
    }
    wj_value code =
        random ? round_at_random(l, size, format, random) : round_to_nearest(l, size, format);
    code = limit(l, code, original, format);
    wj_value sign = wj_op_k(l, WJ_OP_SHR_U, wj_float_sign(l, value), 32 - format.width);
    if (format.specials == WJ_SPECIALS_ONE_NAN) // There is no -0.
        sign = wj_ir_select(l->ir, wj_is_nonzero(l, code), sign, code);
    return wj_op2(l, WJ_OP_OR, code, sign);
}

wj_value wj_element_narrow(wj_lifter *l, wj_value value, wj_element element, wj_value random) {
    if (element == WJ_ELEMENT_F32)
        return value;
    if (element == WJ_ELEMENT_F16 && !random)
        return wj_float_narrow(l, value, WJ_DATA_F16, WJ_ROUND_NEAREST);
    return wj_element_narrow_scaled(l, value, WJ_NONE, element, random);
}
