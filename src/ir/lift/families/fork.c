// Divergent branches through a stack of masks and addresses, which starts at s0.
#include "ir/lift/lifter.h"

// The stack's depth is the top of the MODE register.
enum { DEPTH_SHIFT = 29, ENTRY_DWORDS = 4 };

// These instructions exist only for 64 lanes.
static wj_value active(wj_lifter *l) {
    return wj_ir_get_scalar(l->ir, WJ_SREG_EXEC, 2);
}

static wj_value depth(wj_lifter *l) {
    return wj_ir_u32(l->ir, l->mode >> DEPTH_SHIFT);
}

static wj_value mode_after(wj_lifter *l, int pushes) {
    return wj_ir_u32(l->ir, l->mode + ((uint32_t)pushes << DEPTH_SHIFT));
}

static wj_value go_on(wj_lifter *l, wj_value mode, wj_value exec, wj_value address) {
    wj_write_scalar(l, WJ_SREG_EXEC, exec);
    wj_set_mode(l, mode);
    wj_end_block(l, WJ_EXIT_INDIRECT, wj_op_k(l, WJ_OP_AND, address, ~UINT64_C(3)), 0);
    return WJ_NONE;
}

// When lanes go both ways, the smaller group runs first and the other is pushed.
static wj_value fork_lanes(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_builder *ir = l->ir;
    wj_value next = wj_ir_pc(ir, l->next);
    wj_value target = s[1] ? s[1] : wj_ir_pc(ir, (int64_t)l->next + l->in->offset);
    wj_value taken = wj_op2(l, WJ_OP_AND, active(l), s[0]);
    wj_value left = wj_op2(l, WJ_OP_XOR, active(l), taken);
    wj_value splits = wj_op2(l, WJ_OP_AND, wj_is_nonzero(l, taken), wj_is_nonzero(l, left));
    wj_value fewer =
        wj_ir_compare(ir, wj_ir_popcount(ir, taken), WJ_LESS | WJ_EQUAL, wj_ir_popcount(ir, left));
    wj_value jumps = wj_ir_select(ir, splits, fewer, wj_compare_k(l, left, WJ_EQUAL, 0));
    wj_value entry = wj_op2(l, WJ_OP_PACK, wj_ir_select(ir, jumps, left, taken),
                            wj_ir_select(ir, jumps, next, target));
    wj_value top = wj_op_k(l, WJ_OP_MUL, depth(l), ENTRY_DWORDS);
    wj_value nowhere = wj_ir_u32(ir, WJ_INDEXED_SCALARS);
    wj_ir_set_scalar_at(ir, 0, entry, wj_ir_select(ir, splits, top, nowhere));
    return go_on(l, wj_ir_select(ir, splits, mode_after(l, 1), mode_after(l, 0)),
                 wj_ir_select(ir, jumps, taken, left), wj_ir_select(ir, jumps, target, next));
}

// Resumes the group that was pushed, unless the depth is already that of the source.
static wj_value join_lanes(wj_lifter *l, const wj_value *s, uint32_t unused) {
    wj_builder *ir = l->ir;
    unsigned top = ((l->mode - (1U << DEPTH_SHIFT)) >> DEPTH_SHIFT) * ENTRY_DWORDS;
    wj_value done = wj_ir_compare(ir, s[0], WJ_EQUAL, depth(l));
    return go_on(l, wj_ir_select(ir, done, mode_after(l, 0), mode_after(l, -1)),
                 wj_ir_select(ir, done, active(l), wj_ir_get_scalar(ir, top, 2)),
                 wj_ir_select(ir, done, wj_ir_pc(ir, l->next), wj_ir_get_scalar(ir, top + 2, 2)));
}

const wj_meaning wj_fork_meanings[] = {
    {WJ_S_CBRANCH_I_FORK, fork_lanes},
    {WJ_S_CBRANCH_G_FORK, fork_lanes},
    {WJ_S_CBRANCH_JOIN, join_lanes},
    {0},
};
