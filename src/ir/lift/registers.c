// Reads and writes what operands name.
#include "ir/lift/lifter.h"

enum { INDEX_BITS = 8, FIRST_INDEX_ENABLE = 12, INDEXED_DESTINATION = 3 };

wj_value wj_exec_bits(wj_lifter *l) {
    return wj_ir_get_scalar(l->ir, WJ_SREG_EXEC, l->lanes / 32);
}

wj_value wj_read_scc(wj_lifter *l) {
    return wj_is_nonzero(l, wj_ir_get_scalar(l->ir, WJ_SREG_SCC, 1));
}

static wj_value flag(wj_lifter *l, wj_value condition) {
    return wj_ir_select(l->ir, condition, wj_ir_u32(l->ir, 1), wj_ir_u32(l->ir, 0));
}

void wj_write_scc(wj_lifter *l, wj_value condition) {
    wj_ir_set_scalar(l->ir, WJ_SREG_SCC, flag(l, condition));
}

// Cuts a value to a width, or pads it with zeros.
static wj_value resize(wj_lifter *l, wj_value value, unsigned dwords) {
    while (wj_ir_dwords(l->ir, value) < dwords)
        value = wj_op2(l, WJ_OP_PACK, value, wj_ir_u32(l->ir, 0));
    return wj_ir_part(l->ir, value, 0, dwords);
}

static wj_value aperture(wj_lifter *l, unsigned base, uint32_t offset) {
    return wj_op_k(l, WJ_OP_ADD, wj_ir_get_scalar(l->ir, base, 2), offset);
}

static wj_value no_lanes(wj_lifter *l, unsigned mask) {
    return flag(l, wj_compare_k(l, wj_ir_get_scalar(l->ir, mask, l->lanes / 32), WJ_EQUAL, 0));
}

static wj_value read_special(wj_lifter *l, wj_special_source source) {
    switch (source) {
    case WJ_SPECIAL_SHARED_BASE: return aperture(l, WJ_SREG_LDS_APERTURE, 0);
    case WJ_SPECIAL_SHARED_LIMIT: return aperture(l, WJ_SREG_LDS_APERTURE, UINT32_MAX);
    case WJ_SPECIAL_PRIVATE_BASE: return aperture(l, WJ_SREG_SCRATCH_APERTURE, 0);
    case WJ_SPECIAL_PRIVATE_LIMIT: return aperture(l, WJ_SREG_SCRATCH_APERTURE, UINT32_MAX);
    case WJ_SPECIAL_VCCZ: return no_lanes(l, WJ_SREG_VCC);
    case WJ_SPECIAL_EXECZ: return no_lanes(l, WJ_SREG_EXEC);
    case WJ_SPECIAL_SCC: return wj_ir_get_scalar(l->ir, WJ_SREG_SCC, 1);
    default: return wj_ir_u32(l->ir, 0);
    }
}

wj_value wj_paired_index(wj_lifter *l, bool of_destination) {
    return wj_bits(l, wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1), of_destination ? 16 : 0, 10, false);
}

// What v_movrel* add to a vector operand's number.
static wj_value relative_index(wj_lifter *l, const wj_operand *operand) {
    const wj_instruction *in = l->in;
    bool is_destination = operand == &in->dst[0] || operand == &in->src[1];
    if (in->opcode == WJ_V_MOVRELSD_2_B32 || in->opcode == WJ_V_SWAPREL_B32)
        return wj_paired_index(l, is_destination);
    bool indexed = in->opcode == WJ_V_MOVRELSD_B32 ||
                   in->opcode == (is_destination ? WJ_V_MOVRELD_B32 : WJ_V_MOVRELS_B32);
    return indexed ? wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1) : WJ_NONE;
}

// What those or s_set_gpr_idx_on add to a vector operand's number, or WJ_NONE.
static wj_value register_index(wj_lifter *l, const wj_operand *operand) {
    const wj_instruction *in = l->in;
    bool arithmetic = in->family >= WJ_FAMILY_VALU && in->family <= WJ_FAMILY_PACKED;
    if (!wj_mode_has(l, WJ_MODE_INDEXED) || !arithmetic)
        return relative_index(l, operand);
    unsigned position = INDEXED_DESTINATION;
    for (unsigned i = 0; i < INDEXED_DESTINATION; i++)
        if (operand == &in->src[i])
            position = i;
    if (!(l->indexable >> position & 1))
        return WJ_NONE;
    wj_value m0 = wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1);
    wj_value enabled = wj_is_nonzero(l, wj_bits(l, m0, FIRST_INDEX_ENABLE + position, 1, false));
    return wj_ir_select(l->ir, enabled, wj_bits(l, m0, 0, INDEX_BITS, false), wj_ir_u32(l->ir, 0));
}

static wj_value read_vector(wj_lifter *l, const wj_operand *operand) {
    wj_value index = register_index(l, operand);
    return index ? wj_ir_get_vector_at(l->ir, operand->reg, operand->dwords, index)
                 : wj_ir_get_vector(l->ir, operand->reg, operand->dwords);
}

wj_value wj_read_raw(wj_lifter *l, const wj_operand *operand) {
    unsigned dwords = operand->dwords;
    switch (operand->kind) {
    case WJ_OPERAND_VGPR: return read_vector(l, operand);
    case WJ_OPERAND_SPECIAL: return resize(l, read_special(l, operand->reg), dwords);
    case WJ_OPERAND_CONSTANT:
        return resize(l, wj_ir_constant(l->ir, dwords == 1 ? 1 : 2, operand->value), dwords);
    case WJ_OPERAND_SGPR:
        return operand->reg == WJ_REG_NULL ? resize(l, wj_ir_u32(l->ir, 0), dwords)
                                           : wj_ir_get_scalar(l->ir, operand->reg, dwords);
    default: return WJ_NONE;
    }
}

void wj_write_scalar(wj_lifter *l, unsigned first, wj_value value) {
    unsigned end = first + wj_ir_dwords(l->ir, value);
    if (first == WJ_REG_NULL)
        return;
    if (first < WJ_SREG_EXEC + l->lanes / 32 && end > WJ_SREG_EXEC)
        l->wrote_exec = true;
    if (first <= WJ_SREG_M0 && end > WJ_SREG_M0)
        l->indexable = 0xf;
    wj_ir_set_scalar(l->ir, first, value);
}

void wj_write_vector(wj_lifter *l, const wj_operand *operand, unsigned dword, wj_value value,
                     wj_value mask) {
    wj_value index = register_index(l, operand);
    if (index)
        wj_ir_set_vector_at(l->ir, operand->reg + dword, value, mask, index);
    else
        wj_ir_set_vector(l->ir, operand->reg + dword, value, mask);
}

wj_value wj_write_mask(wj_lifter *l, const wj_operand *operand, wj_value condition) {
    wj_value bits =
        wj_op2(l, WJ_OP_AND, wj_op1(l, WJ_OP_BALLOT, condition), wj_op1(l, WJ_OP_BALLOT, l->mask));
    if (operand->kind == WJ_OPERAND_SGPR)
        wj_write_scalar(l, operand->reg, bits);
    return bits;
}

// The whole register, with `value` in the destination's selection.
static wj_value place(wj_lifter *l, const wj_operand *operand, wj_value value) {
    wj_take(l, WJ_RESULT_SELECTION);
    bool word = operand->select >= WJ_SELECT_WORD0;
    unsigned count = word ? 16 : 8;
    unsigned first = count * (operand->select - (word ? WJ_SELECT_WORD0 : WJ_SELECT_BYTE0));
    if (first + count < 32)
        value = wj_bits(l, value, 0, count, operand->unused == WJ_UNUSED_SIGN_EXTEND);
    value = wj_op_k(l, WJ_OP_SHL, value, first);
    if (operand->unused != WJ_UNUSED_PRESERVE)
        return value;
    uint32_t kept = ~(((1U << count) - 1) << first);
    return wj_op2(l, WJ_OP_OR, wj_op_k(l, WJ_OP_AND, wj_read_raw(l, operand), kept), value);
}

void wj_write(wj_lifter *l, const wj_operand *operand, wj_value value) {
    if (operand->kind != WJ_OPERAND_SGPR && operand->kind != WJ_OPERAND_VGPR)
        return;
    if (operand->kind == WJ_OPERAND_SGPR && !wj_ir_is_uniform(l->ir, value)) // A scalar float.
        value = wj_op2(l, WJ_OP_READ_LANE, value, wj_ir_u32(l->ir, 0));
    if (operand->select != WJ_SELECT_DWORD)
        value = place(l, operand, value);
    if (operand->kind == WJ_OPERAND_SGPR)
        wj_write_scalar(l, operand->reg, value);
    else
        wj_write_vector(l, operand, 0, value, l->mask);
}
