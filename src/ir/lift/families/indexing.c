// The indexing of scalar and vector registers by M0.
#include "ir/lift/integers.h"

enum { SET_INDEX = 1, SET_OPERANDS = 2, TURN_ON = 4 };

static wj_value scalar(wj_lifter *l, unsigned reg) {
    return wj_ir_get_scalar(l->ir, reg, 1);
}

static wj_value set_indexing(wj_lifter *l, const wj_value *s, uint32_t actions) {
    wj_value m0 = scalar(l, WJ_SREG_M0);
    uint8_t operands = l->indexable;
    if (actions & SET_INDEX)
        m0 = wj_insert(l, m0, 0, 8, s[0]);
    if (actions & SET_OPERANDS) {
        operands = l->in->src[l->in->source_count - 1].value & 0xf;
        m0 = wj_insert(l, m0, 12, 4, wj_ir_u32(l->ir, operands));
    }
    wj_write_scalar(l, WJ_SREG_M0, m0);
    l->indexable = operands;
    if (actions & TURN_ON)
        wj_set_mode(l, wj_ir_u32(l->ir, l->mode | WJ_MODE_INDEXED));
    return WJ_NONE;
}

static wj_value stop_indexing(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_set_mode(l, wj_ir_u32(l->ir, l->mode & ~WJ_MODE_INDEXED));
    return WJ_NONE;
}

static bool can_index(const wj_operand *operand) {
    return operand->kind == WJ_OPERAND_SGPR && operand->reg < WJ_INDEXED_SCALARS;
}

static wj_value read_relative(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const wj_operand *base = &l->in->src[0];
    if (!can_index(base))
        return wj_unsupported(l);
    return wj_ir_get_scalar_at(l->ir, base->reg, base->dwords, scalar(l, WJ_SREG_M0));
}

static wj_value write_relative(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const wj_operand *base = &l->in->dst[0];
    if (!can_index(base))
        return wj_unsupported(l);
    wj_ir_set_scalar_at(l->ir, base->reg, s[0], scalar(l, WJ_SREG_M0));
    return WJ_NONE;
}

static wj_value move_relative(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const wj_operand *from = &l->in->src[0], *to = &l->in->dst[0];
    if (!can_index(from) || !can_index(to))
        return wj_unsupported(l);
    wj_value value = wj_ir_get_scalar_at(l->ir, from->reg, 1, wj_paired_index(l, false));
    wj_ir_set_scalar_at(l->ir, to->reg, value, wj_paired_index(l, true));
    return WJ_NONE;
}

const wj_meaning wj_indexing_meanings[] = {
    {WJ_S_SET_GPR_IDX_ON, set_indexing, SET_INDEX | SET_OPERANDS | TURN_ON},
    {WJ_S_SET_GPR_IDX_IDX, set_indexing, SET_INDEX},
    {WJ_S_SET_GPR_IDX_MODE, set_indexing, SET_OPERANDS},
    {WJ_S_SET_GPR_IDX_OFF, stop_indexing},
    {WJ_S_MOVRELS_B32, read_relative},
    {WJ_S_MOVRELS_B64, read_relative},
    {WJ_S_MOVRELD_B32, write_relative},
    {WJ_S_MOVRELD_B64, write_relative},
    {WJ_S_MOVRELSD_2_B32, move_relative},
    {0},
};
