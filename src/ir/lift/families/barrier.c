// The workgroup's barrier, whole or split into a signal and a wait.
#include "ir/lift/lifter.h"

enum { WORKGROUP_BARRIER = -1 };

// Other numbers stand for the trap handler's barrier and for named ones, which gfx1201 lacks.
static bool is_workgroups(wj_lifter *l, wj_value number) {
    uint64_t known;
    if (wj_ir_is_constant(l->ir, number, &known) && (int16_t)known == WORKGROUP_BARRIER)
        return true;
    wj_unsupported(l);
    return false;
}

static wj_value arrive(wj_lifter *l, const wj_value *s, uint32_t tells_if_first) {
    if (!is_workgroups(l, s[0]))
        return WJ_NONE;
    if (tells_if_first)
        wj_write_scc(l, wj_compare_k(l, wj_ir_get_scalar(l->ir, WJ_SREG_BARRIER, 1), WJ_EQUAL,
                                     WJ_NONE_SIGNALLED));
    wj_write_scalar(l, WJ_SREG_BARRIER, wj_ir_u32(l->ir, WJ_WAVE_SIGNALLED));
    return WJ_NONE;
}

static wj_value await(wj_lifter *l, const wj_value *s, uint32_t unused) {
    if (!s[0] || is_workgroups(l, s[0]))
        wj_end_block(l, WJ_EXIT_BARRIER, WJ_NONE, 0);
    return WJ_NONE;
}

const wj_meaning wj_barrier_meanings[] = {
    {WJ_S_BARRIER, await},
    {WJ_S_BARRIER_WAIT, await},
    {WJ_S_BARRIER_SIGNAL, arrive, false},
    {WJ_S_BARRIER_SIGNAL_ISFIRST, arrive, true},
    {0},
};
