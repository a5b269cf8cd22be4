// Moves between vector registers, and between one lane and a scalar.
#include "ir/lift/integers.h"
#include "util/util.h"

static wj_value choose(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_ir_select(l->ir, wj_op1(l, WJ_OP_LANE_BIT, s[2]), s[1], s[0]);
}

static wj_value swap(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_write(l, &l->in->dst[1], s[1]);
    return s[0];
}

// Each source gives one dword, which op_sel chooses.
static wj_value move_pair(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value dwords[2];
    for (unsigned i = 0; i < 2; i++) {
        const wj_operand *source = &l->in->src[i];
        wj_take(l, wj_selection_of(l->in, source));
        dwords[i] = wj_dword(l, wj_read_raw(l, source), source->half[0]);
    }
    return wj_op2(l, WJ_OP_PACK, dwords[0], dwords[1]);
}

static wj_value read_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_READ_LANE, s[0], s[1]);
}

static wj_value read_first_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return wj_op2(l, WJ_OP_READ_LANE, s[0], wj_ir_first_lane(l->ir, wj_exec_bits(l)));
}

// Ignores EXEC.
static wj_value write_lane(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_value one = wj_ir_constant(l->ir, l->lanes / 32, 1);
    l->mask = wj_op1(l, WJ_OP_LANE_BIT, wj_op2(l, WJ_OP_SHL, one, s[1]));
    return s[0];
}

// Counts the bits for earlier lanes, in the 32 of a mask that begin with lane `first`.
static wj_value count_earlier_lanes(wj_lifter *l, const wj_value *s, uint32_t first) {
    wj_lane_table table;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        table.lane[lane] = (uint8_t)WJ_MIN(WJ_MAX(lane, first) - first, 32);
    wj_value count = wj_ir_lane_constant(l->ir, &table);
    uint64_t mask;
    if (!wj_ir_is_constant(l->ir, s[0], &mask) || mask != UINT32_MAX) {
        wj_value bits = wj_extract_field(l, s[0], wj_ir_u32(l->ir, 0), count, false);
        if (first + 32 < l->lanes)
            bits = wj_ir_select(l->ir, wj_compare_k(l, count, WJ_EQUAL, 32), s[0], bits);
        count = wj_ir_popcount(l->ir, bits);
    }
    return wj_op2(l, WJ_OP_ADD, count, s[1]);
}

const wj_meaning wj_lanes_meanings[] = {
    {WJ_V_MOV_B32, wj_lift_move},
    {WJ_V_MOV_B64, wj_lift_move},
    {WJ_V_MOV_B16, wj_lift_move},
    {WJ_V_CVT_I32_I16, wj_lift_move},
    {WJ_V_CVT_U32_U16, wj_lift_move},
    {WJ_V_MOVRELS_B32, wj_lift_move},
    {WJ_V_MOVRELD_B32, wj_lift_move},
    {WJ_V_MOVRELSD_B32, wj_lift_move},
    {WJ_V_MOVRELSD_2_B32, wj_lift_move},
    {WJ_V_ACCVGPR_READ_B32, wj_lift_move},
    {WJ_V_ACCVGPR_WRITE_B32, wj_lift_move},
    {WJ_V_ACCVGPR_MOV_B32, wj_lift_move},
    {WJ_V_PK_MOV_B32, move_pair, .own_operands = true},
    {WJ_V_CNDMASK_B32, choose},
    {WJ_V_SWAP_B32, swap},
    {WJ_V_CNDMASK_B16, choose},
    {WJ_V_SWAP_B16, swap},
    {WJ_V_SWAPREL_B32, swap},
    {WJ_V_READLANE_B32, read_lane},
    {WJ_V_READFIRSTLANE_B32, read_first_lane},
    {WJ_V_WRITELANE_B32, write_lane},
    {WJ_V_MBCNT_LO_U32_B32, count_earlier_lanes, 0},
    {WJ_V_MBCNT_HI_U32_B32, count_earlier_lanes, 32},
    {0},
};
