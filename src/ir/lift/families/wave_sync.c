// Global wave sync, on which older releases of ROCm build their grid barriers.
#include "ir/lift/lifter.h"

enum { RESOURCE_BASE_BIT = 16, RESOURCE_BASE_BITS = 6 }; // In M0.

// Lane numbers wrap, so an empty mask gives lane 0.
static wj_value first_active_lane(wj_lifter *l) {
    wj_value exec = wj_exec_bits(l), lane = wj_ir_u32(l->ir, 0);
    wj_value below = wj_op2(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SUB, exec, 1), wj_ir_not(l->ir, exec));
    for (unsigned i = 0; i < l->lanes / 32; i++)
        lane = wj_op2(l, WJ_OP_ADD, lane, wj_op1(l, WJ_OP_POPCOUNT, wj_dword(l, below, i)));
    return lane;
}

// A wave that has to wait runs the instruction again.
static wj_value synchronise(wj_lifter *l, const wj_value *s, uint32_t action) {
    (void)s;
    wj_value m0 = wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1);
    wj_value resource =
        wj_op_k(l, WJ_OP_ADD, wj_bits(l, m0, RESOURCE_BASE_BIT, RESOURCE_BASE_BITS, false),
                (uint32_t)l->in->offset);
    wj_value data = wj_read_raw(l, &l->in->data);
    wj_value value =
        data ? wj_op2(l, WJ_OP_READ_LANE, data, first_active_lane(l)) : wj_ir_u32(l->ir, 1);
    wj_value waits =
        wj_ir_effect(l->ir, WJ_OP_WAVE_SYNC, wj_op2(l, WJ_OP_PACK, resource, value), action);
    wj_end_block(l, WJ_EXIT_BRANCH, waits, -4 * l->in->word_count);
    return WJ_NONE;
}

const wj_meaning wj_wave_sync_meanings[] = {
    {WJ_DS_GWS_INIT, synchronise, WJ_SYNC_INIT, true},
    {WJ_DS_GWS_BARRIER, synchronise, WJ_SYNC_BARRIER, true},
    {WJ_DS_GWS_SEMA_V, synchronise, WJ_SYNC_SIGNAL, true},
    {WJ_DS_GWS_SEMA_BR, synchronise, WJ_SYNC_SIGNAL, true},
    {WJ_DS_GWS_SEMA_P, synchronise, WJ_SYNC_WAIT, true},
    {WJ_DS_GWS_SEMA_RELEASE_ALL, synchronise, WJ_SYNC_RELEASE_ALL, true},
    {0},
};
