// Global wave sync, on which older releases of ROCm build their grid barriers.
#include "ir/lift/lifter.h"

enum { RESOURCE_BASE_BIT = 16, RESOURCE_BASE_BITS = 6 }; // In M0.

// A wave that has to wait runs the instruction again.
static wj_value synchronise(wj_lifter *l, const wj_value *s, uint32_t action) {
    wj_take(l, WJ_GDS); // Nothing else does: the driver gives queues no global data share.
    wj_value m0 = wj_ir_get_scalar(l->ir, WJ_SREG_M0, 1);
    wj_value resource =
        wj_op_k(l, WJ_OP_ADD, wj_bits(l, m0, RESOURCE_BASE_BIT, RESOURCE_BASE_BITS, false),
                (uint32_t)l->in->offset);
    wj_value data = wj_read_raw(l, &l->in->data);
    wj_value value =
        data ? wj_op2(l, WJ_OP_READ_LANE, data, wj_ir_first_lane(l->ir, wj_exec_bits(l)))
             : wj_ir_u32(l->ir, 1);
    wj_value waits =
        wj_ir_effect(l->ir, WJ_OP_WAVE_SYNC, wj_op2(l, WJ_OP_PACK, resource, value), action);
    wj_end_block(l, WJ_EXIT_BRANCH, waits, -4 * l->in->word_count);
    return WJ_NONE;
}

const wj_meaning wj_wave_sync_meanings[] = {
    {WJ_DS_GWS_INIT, synchronise, WJ_SYNC_INIT},
    {WJ_DS_GWS_BARRIER, synchronise, WJ_SYNC_BARRIER},
    {WJ_DS_GWS_SEMA_V, synchronise, WJ_SYNC_SIGNAL},
    {WJ_DS_GWS_SEMA_BR, synchronise, WJ_SYNC_SIGNAL},
    {WJ_DS_GWS_SEMA_P, synchronise, WJ_SYNC_WAIT},
    {WJ_DS_GWS_SEMA_RELEASE_ALL, synchronise, WJ_SYNC_RELEASE_ALL},
    {0},
};
