// The workgroup's barrier, whole or split into a signal and a wait.
#include "ir/lift/lifter.h"

enum { TRAP_BARRIER = -2, WORKGROUP_BARRIER, NULL_BARRIER };
enum { STATE_VALID = 1, STATE_MEMBERS_SHIFT = 4, STATE_ARRIVALS_SHIFT = 16 };

static bool names(wj_lifter *l, wj_value number, int barrier) {
    uint64_t known;
    return wj_ir_is_constant(l->ir, number, &known) && (int16_t)known == barrier;
}

// Numbers above it stand for named barriers, which gfx1201 lacks.
static wj_value use_null_barrier(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return names(l, s[0], NULL_BARRIER) ? WJ_NONE : wj_unsupported(l);
}

static wj_value news(wj_lifter *l) {
    return wj_ir_get_scalar(l->ir, WJ_SREG_BARRIER, 1);
}

static wj_value arrive(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (names(l, s[0], TRAP_BARRIER)) // Only a trap handler's signal counts there.
        return WJ_NONE;
    if (!names(l, s[0], WORKGROUP_BARRIER))
        return use_null_barrier(l, s, unused);
    wj_write_scalar(l, WJ_SREG_BARRIER, wj_ir_u32(l->ir, WJ_WAVE_SIGNALLED));
    return WJ_NONE;
}

static wj_value arrive_and_tell_if_first(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!names(l, s[0], WORKGROUP_BARRIER))
        return wj_unsupported(l);
    wj_write_scc(l, wj_compare_k(l, news(l), WJ_EQUAL, WJ_NONE_SIGNALLED));
    return arrive(l, s, unused);
}

static wj_value await(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (s[0] && !names(l, s[0], WORKGROUP_BARRIER))
        return use_null_barrier(l, s, unused);
    wj_end_block(l, WJ_EXIT_BARRIER, WJ_NONE, 0);
    return WJ_NONE;
}

static wj_value get_state(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!names(l, s[0], WORKGROUP_BARRIER))
        return wj_unsupported(l);
    wj_value counts = wj_ir_effect(l->ir, WJ_OP_ARRIVALS, news(l), 0);
    wj_value members = wj_op_k(l, WJ_OP_SHL, wj_dword(l, counts, 0), STATE_MEMBERS_SHIFT);
    wj_value arrivals = wj_op_k(l, WJ_OP_SHL, wj_dword(l, counts, 1), STATE_ARRIVALS_SHIFT);
    return wj_op_k(l, WJ_OP_OR, wj_op2(l, WJ_OP_OR, members, arrivals), STATE_VALID);
}

const wj_meaning wj_barrier_meanings[] = {
    {WJ_S_BARRIER, await},
    {WJ_S_BARRIER_WAIT, await},
    {WJ_S_BARRIER_SIGNAL, arrive},
    {WJ_S_BARRIER_SIGNAL_ISFIRST, arrive_and_tell_if_first},
    {WJ_S_GET_BARRIER_STATE, get_state},
    {WJ_S_BARRIER_INIT, use_null_barrier},
    {WJ_S_BARRIER_JOIN, use_null_barrier},
    {WJ_S_BARRIER_LEAVE, wj_lift_nothing}, // The wave can have joined only the null barrier.
    {0},
};
