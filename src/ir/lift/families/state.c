// Hardware registers, and the indexing of scalar and vector registers by M0.
#include "base/util.h"
#include "ir/lift/integers.h"

enum {
    HW_MODE = 1,
    HW_STATUS,
    HW_TRAP_STATUS,
    HW_ID,
    HW_GPR_ALLOC,
    HW_LDS_ALLOC,
    HW_COUNTERS,
    HW_APERTURES = 15,
};

enum { STATUS_EXECZ = 1 << 9, STATUS_VCCZ = 1 << 10, STATUS_VALID = 1 << 16 };
enum { SET_INDEX = 1, SET_OPERANDS = 2, TURN_ON = 4 };

static wj_value scalar(wj_lifter *l, unsigned reg) {
    return wj_ir_get_scalar(l->ir, reg, 1);
}

static wj_value insert(wj_lifter *l, wj_value old, unsigned first, unsigned count, wj_value field) {
    uint32_t mask = (uint32_t)(wj_low_bits(count) << first);
    wj_value placed = wj_op_k(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SHL, field, first), mask);
    return wj_op2(l, WJ_OP_OR, wj_op_k(l, WJ_OP_AND, old, ~mask), placed);
}

static wj_value flag_if_empty(wj_lifter *l, unsigned mask, uint32_t flag) {
    wj_value any = wj_is_nonzero(l, wj_ir_get_scalar(l->ir, mask, l->lanes / 32));
    return wj_ir_select(l->ir, any, wj_ir_u32(l->ir, 0), wj_ir_u32(l->ir, flag));
}

static wj_value status(wj_lifter *l) {
    wj_value bits = wj_op_k(l, WJ_OP_OR, scalar(l, WJ_SREG_SCC), STATUS_VALID);
    bits = wj_op2(l, WJ_OP_OR, bits, flag_if_empty(l, WJ_SREG_EXEC, STATUS_EXECZ));
    return wj_op2(l, WJ_OP_OR, bits, flag_if_empty(l, WJ_SREG_VCC, STATUS_VCCZ));
}

// The top 16 bits of each aperture's address.
static wj_value apertures(wj_lifter *l) {
    wj_value scratch = wj_op_k(l, WJ_OP_SHR_U, scalar(l, WJ_SREG_SCRATCH_APERTURE + 1), 16);
    return insert(l, scalar(l, WJ_SREG_LDS_APERTURE + 1), 0, 16, scratch);
}

// WJ_NONE for a register that is not emulated.
static wj_value hardware_register(wj_lifter *l) {
    switch (l->in->hwreg.id) {
    case HW_MODE: return scalar(l, WJ_SREG_MODE);
    case HW_STATUS: return status(l);
    case HW_TRAP_STATUS: return scalar(l, WJ_SREG_TRAP_STATUS);
    case HW_ID: return scalar(l, WJ_SREG_HW_ID);
    case HW_GPR_ALLOC: return scalar(l, WJ_SREG_GPR_ALLOC);
    case HW_LDS_ALLOC: return scalar(l, WJ_SREG_LDS_ALLOC);
    case HW_COUNTERS: return wj_ir_u32(l->ir, 0); // No access is ever outstanding.
    case HW_APERTURES: return apertures(l);
    default: return WJ_NONE;
    }
}

static wj_value get_register(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value whole = hardware_register(l);
    unsigned first = l->in->hwreg.offset, count = l->in->hwreg.size;
    return whole ? wj_bits(l, whole, first, WJ_MIN(count, 32 - first), false) : wj_unsupported(l);
}

// The other registers are read-only outside a trap handler.
static wj_value set_register(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value old = hardware_register(l);
    if (!old)
        return wj_unsupported(l);
    wj_value changed = insert(l, old, l->in->hwreg.offset, l->in->hwreg.size, s[0]);
    if (l->in->hwreg.id == HW_MODE)
        wj_set_mode(l, changed);
    else if (l->in->hwreg.id == HW_TRAP_STATUS)
        wj_write_scalar(l, WJ_SREG_TRAP_STATUS, changed);
    return WJ_NONE;
}

static wj_value skip_vectors(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value bit = wj_op2(l, WJ_OP_SHR_U, s[0], s[1]);
    wj_set_mode(l, insert(l, scalar(l, WJ_SREG_MODE), __builtin_ctz(WJ_MODE_SKIP_VECTORS), 1, bit));
    return WJ_NONE;
}

static wj_value set_indexing(wj_lifter *l, const wj_value *s, uint32_t actions) {
    wj_value m0 = scalar(l, WJ_SREG_M0);
    uint8_t operands = l->indexable;
    if (actions & SET_INDEX)
        m0 = insert(l, m0, 0, 8, s[0]);
    if (actions & SET_OPERANDS) {
        operands = l->in->src[l->in->source_count - 1].value & 0xf;
        m0 = insert(l, m0, 12, 4, wj_ir_u32(l->ir, operands));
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

const wj_meaning wj_state_meanings[] = {
    {WJ_S_GETREG_B32, get_register},
    {WJ_S_SETREG_B32, set_register},
    {WJ_S_SETREG_IMM32_B32, set_register},
    {WJ_S_SETVSKIP, skip_vectors},
    {WJ_S_SET_GPR_IDX_ON, set_indexing, SET_INDEX | SET_OPERANDS | TURN_ON},
    {WJ_S_SET_GPR_IDX_IDX, set_indexing, SET_INDEX},
    {WJ_S_SET_GPR_IDX_MODE, set_indexing, SET_OPERANDS},
    {WJ_S_SET_GPR_IDX_OFF, stop_indexing},
    {WJ_S_MOVRELS_B32, read_relative},
    {WJ_S_MOVRELS_B64, read_relative},
    {WJ_S_MOVRELD_B32, write_relative},
    {WJ_S_MOVRELD_B64, write_relative},
    {0},
};
