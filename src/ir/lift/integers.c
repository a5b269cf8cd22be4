#include "ir/lift/integers.h"

#include "util/util.h"

bool wj_is_signed(const wj_operand *operand) {
    wj_data_type type = wj_element_type(operand->type);
    return type == WJ_DATA_I16 || type == WJ_DATA_I32 || type == WJ_DATA_I64;
}

unsigned wj_integer_width(const wj_operand *operand) {
    wj_data_type type = wj_element_type(operand->type);
    return type < WJ_DATA_B32 ? 16 : type < WJ_DATA_B64 ? 32 : 64;
}

static wj_value invert_if(wj_lifter *l, wj_value a, bool invert) {
    return invert ? wj_ir_not(l->ir, a) : a;
}

wj_value wj_bitwise(wj_lifter *l, wj_value a, wj_value b, uint32_t function) {
    a = invert_if(l, a, function & WJ_INVERT_FIRST);
    b = invert_if(l, b, function & WJ_INVERT_SECOND);
    return invert_if(l, wj_op2(l, function & UINT8_MAX, a, b), function & WJ_INVERT_RESULT);
}

wj_value wj_is_negative(wj_lifter *l, wj_value a) {
    return wj_compare_k(l, a, WJ_LESS | WJ_SIGNED, 0);
}

static wj_value constant_field(wj_lifter *l, wj_value a, unsigned offset, unsigned width,
                               bool is_signed) {
    unsigned size = 32 * wj_ir_dwords(l->ir, a);
    if (width == 0)
        return wj_like(l, a, 0);
    if (offset + width >= size)
        return wj_op_k(l, is_signed ? WJ_OP_SHR_S : WJ_OP_SHR_U, a, offset);
    if (!is_signed)
        return wj_op_k(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SHR_U, a, offset), wj_low_bits(width));
    return wj_op_k(l, WJ_OP_SHR_S, wj_op_k(l, WJ_OP_SHL, a, size - offset - width), size - width);
}

wj_value wj_extract_field(wj_lifter *l, wj_value a, wj_value offset, wj_value width,
                          bool is_signed) {
    unsigned size = 32 * wj_ir_dwords(l->ir, a);
    uint64_t first, count;
    if (wj_ir_is_constant(l->ir, offset, &first) && wj_ir_is_constant(l->ir, width, &count))
        return constant_field(l, a, first % size, count % size, is_signed);
    wj_value shifted = wj_op2(l, is_signed ? WJ_OP_SHR_S : WJ_OP_SHR_U, a, offset);
    wj_value beyond = wj_op2(l, WJ_OP_SHL, wj_like(l, a, 1), width);
    wj_value field = wj_op2(l, WJ_OP_AND, shifted, wj_op_k(l, WJ_OP_SUB, beyond, 1));
    if (!is_signed)
        return field;
    wj_value sign = wj_op_k(l, WJ_OP_SHR_U, beyond, 1);
    return wj_op2(l, WJ_OP_SUB, wj_op2(l, WJ_OP_XOR, field, sign), sign);
}

wj_value wj_insert(wj_lifter *l, wj_value old, unsigned first, unsigned count, wj_value field) {
    uint32_t mask = (uint32_t)(wj_low_bits(count) << first);
    wj_value placed = wj_op_k(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SHL, field, first), mask);
    return wj_op2(l, WJ_OP_OR, wj_op_k(l, WJ_OP_AND, old, ~mask), placed);
}

wj_value wj_item(wj_lifter *l, wj_value whole, unsigned index, unsigned width) {
    unsigned dword = index * width / 32, first = index * width % 32;
    wj_value low = wj_dword(l, whole, dword);
    if (first + width <= 32)
        return wj_op_k(l, WJ_OP_SHR_U, low, first);
    return wj_ir_op(l->ir, WJ_OP_FUNNEL, wj_dword(l, whole, dword + 1), low,
                    wj_ir_u32(l->ir, first), 0);
}

void wj_append_item(wj_lifter *l, wj_value *dwords, unsigned index, unsigned width, wj_value item) {
    wj_value *dword = &dwords[index * width / 32];
    unsigned first = index * width % 32;
    *dword = first ? wj_op2(l, WJ_OP_OR, *dword, wj_op_k(l, WJ_OP_SHL, item, first)) : item;
    if (first + width > 32)
        dword[1] = wj_op_k(l, WJ_OP_SHR_U, item, 32 - first);
}

// The x of a value that is `x op constant`, or WJ_NONE.
static wj_value before(wj_lifter *l, wj_value value, wj_op op, uint64_t constant) {
    const wj_node *node = wj_ir_node(l->ir, value);
    uint64_t second;
    bool matches =
        node->op == op && wj_ir_is_constant(l->ir, node->arg[1], &second) && second == constant;
    return matches ? node->arg[0] : WJ_NONE;
}

wj_value wj_unextended(wj_lifter *l, wj_value source) {
    wj_value bare = before(l, source, WJ_OP_AND, UINT16_MAX);
    if (!bare)
        bare = before(l, before(l, source, WJ_OP_SHR_S, 16), WJ_OP_SHL, 16);
    return bare ? bare : source;
}

wj_value wj_with_headroom(wj_lifter *l, wj_value a) {
    const wj_operand *result = &l->in->dst[0];
    if (wj_integer_width(result) == 16)
        return wj_clamps(l) ? a : wj_unextended(l, a);
    return wj_clamps(l) ? wj_ir_widen(l->ir, a, wj_is_signed(result)) : a;
}

wj_value wj_saturate(wj_lifter *l, wj_value result) {
    bool is_signed = wj_is_signed(&l->in->dst[0]);
    if (!wj_clamps(l))
        return result;
    if (wj_ir_dwords(l->ir, result) == 1) {
        if (!is_signed)
            return wj_op_k(l, WJ_OP_MIN_U, result, UINT16_MAX);
        return wj_limit(l, result, INT16_MIN, INT16_MAX);
    }
    wj_value low = wj_dword(l, result, 0), high = wj_dword(l, result, 1);
    if (!is_signed)
        return wj_ir_select(l->ir, wj_is_nonzero(l, high), wj_like(l, low, UINT32_MAX), low);
    wj_value fits = wj_ir_compare(l->ir, high, WJ_EQUAL, wj_op_k(l, WJ_OP_SHR_S, low, 31));
    wj_value limit = wj_op_k(l, WJ_OP_XOR, wj_op_k(l, WJ_OP_SHR_S, high, 31), INT32_MAX);
    return wj_ir_select(l->ir, fits, low, limit);
}

wj_value wj_lift_move(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return s[0];
}

wj_value wj_lift_binary(wj_lifter *l, const wj_value *s, uint32_t op) {
    return wj_op2(l, op, s[0], s[1]);
}
