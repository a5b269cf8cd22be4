#include "ir/lift/operands.h"

wj_data_type wj_element_type(wj_data_type type) {
    switch (type) {
    case WJ_DATA_PK_I16: return WJ_DATA_I16;
    case WJ_DATA_PK_U16: return WJ_DATA_U16;
    case WJ_DATA_PK_BF16: return WJ_DATA_BF16;
    case WJ_DATA_PK_F16: return WJ_DATA_F16;
    case WJ_DATA_PK_B32: return WJ_DATA_B32;
    case WJ_DATA_PK_F32: return WJ_DATA_F32;
    default: return type;
    }
}

// Packed instructions negate only floats, as RDNA's manuals say. LLVM does set the bits on
// integers.
static bool ignores_signs(const wj_lifter *l, wj_data_type type) {
    bool is_float = type == WJ_DATA_F16 || type == WJ_DATA_BF16 || type == WJ_DATA_F32;
    return l->in->family == WJ_FAMILY_PACKED && !is_float;
}

static wj_value apply_signs(wj_lifter *l, wj_value value, wj_data_type type, bool abs, bool neg) {
    if (ignores_signs(l, type))
        return value;
    unsigned width = wj_is_16_bit(type) ? 16 : wj_ir_dwords(l->ir, value) == 2 ? 64 : 32;
    uint64_t sign = UINT64_C(1) << (width - 1);
    if (abs)
        return neg ? wj_op_k(l, WJ_OP_OR, value, sign) : wj_op_k(l, WJ_OP_AND, value, sign - 1);
    return neg ? wj_op_k(l, WJ_OP_XOR, value, sign) : value;
}

static wj_value select_bits(wj_lifter *l, const wj_operand *operand, wj_value raw) {
    wj_data_type type = operand->type;
    if (operand->select >= WJ_SELECT_BYTE0 && operand->select <= WJ_SELECT_BYTE3) {
        wj_value byte = wj_bits(l, raw, 8 * (operand->select - WJ_SELECT_BYTE0), 8, operand->sext);
        bool too_wide = operand->sext && wj_is_16_bit(type) && type != WJ_DATA_I16;
        return too_wide ? wj_bits(l, byte, 0, 16, false) : byte;
    }
    if (operand->select == WJ_SELECT_DWORD && !wj_is_16_bit(type))
        return raw;
    bool is_signed = wj_is_16_bit(type) ? type == WJ_DATA_I16 : operand->sext;
    return wj_bits(l, raw, operand->select == WJ_SELECT_WORD1 ? 16 : 0, 16, is_signed);
}

// From gfx11 on, a few instructions that have no op_sel_hi see an inline constant in both halves.
static bool repeats_low_half(const wj_lifter *l, const wj_operand *operand) {
    wj_opcode opcode = l->in->opcode;
    return l->facts->repeats_constants && operand->kind == WJ_OPERAND_CONSTANT &&
           !operand->is_literal &&
           (opcode == WJ_V_PK_FMAC_F16 || opcode == WJ_V_DOT2_F16_F16 ||
            opcode == WJ_V_DOT2_BF16_BF16);
}

wj_value wj_prepare_element(wj_lifter *l, const wj_operand *operand, wj_value raw, unsigned half) {
    wj_data_type type = wj_element_type(operand->type);
    bool is_packed = type != operand->type;
    if (operand->dwords <= (wj_is_64_bit(type) || is_packed ? 2 : 1))
        wj_take(l, wj_signs_of(l->in, operand));
    // The sum of a dot product has no halves, but assemblers set its op_sel_hi either way.
    bool is_whole = operand == &l->in->src[2] ? !operand->half[0] : !wj_moves_halves(operand);
    if (is_packed ? operand->select == WJ_SELECT_DWORD : is_whole)
        wj_take(l, wj_selection_of(l->in, operand));
    if (!is_packed)
        return apply_signs(l, select_bits(l, operand, raw), type, operand->abs, operand->neg);
    unsigned which = repeats_low_half(l, operand) ? 0 : operand->half[half];
    wj_value element = wj_is_16_bit(type) ? wj_bits(l, raw, 16 * which, 16, type == WJ_DATA_I16)
                                          : wj_dword(l, raw, which);
    if (l->in->opcode == WJ_V_DOT2C_F32_BF16) // CDNA4's manual makes its abs a neg_hi.
        return apply_signs(l, element, type, false, half ? operand->abs : operand->neg);
    return apply_signs(l, element, type, operand->abs, half ? operand->neg_hi : operand->neg);
}

wj_value wj_join_elements(wj_lifter *l, const wj_operand *operand, wj_value low, wj_value high) {
    if (!wj_is_16_bit(wj_element_type(operand->type)))
        return wj_op2(l, WJ_OP_PACK, low, high);
    return wj_op2(l, WJ_OP_OR, wj_bits(l, low, 0, 16, false), wj_op_k(l, WJ_OP_SHL, high, 16));
}

wj_value wj_prepare_source(wj_lifter *l, const wj_operand *operand, wj_value raw) {
    if (wj_element_type(operand->type) == operand->type)
        return wj_prepare_element(l, operand, raw, 0);
    bool in_place = !wj_moves_halves(operand) && !repeats_low_half(l, operand);
    if (in_place && !operand->abs && !operand->neg && !operand->neg_hi)
        return raw;
    wj_value low = wj_prepare_element(l, operand, raw, 0);
    return wj_join_elements(l, operand, low, wj_prepare_element(l, operand, raw, 1));
}
