#include "ir/lift/lifter.h"

wj_value wj_lift_nothing(wj_lifter *l, const wj_value *s, uint32_t unused) {
    (void)s, (void)unused;
    l->untaken = 0;
    return WJ_NONE;
}

void wj_end_block(wj_lifter *l, wj_exit_kind kind, wj_value value, int32_t target) {
    l->ended = true;
    l->exit = (wj_exit){.kind = kind, .value = value, .target = (int32_t)l->next + target};
}

wj_value wj_unsupported(wj_lifter *l) {
    wj_end_block(l, WJ_EXIT_UNSUPPORTED, WJ_NONE, 0);
    return WJ_NONE;
}

bool wj_mode_has(const wj_lifter *l, uint32_t bit) {
    if (bit & (WJ_MODE_INDEXED | WJ_MODE_SKIP_VECTORS) && !l->facts->vector_modes)
        return false;
    if (bit & (WJ_MODE_DX10_CLAMP | WJ_MODE_IEEE) && !l->facts->ieee_mode)
        return bit == WJ_MODE_DX10_CLAMP;
    return l->mode & bit;
}

void wj_set_mode(wj_lifter *l, wj_value mode) {
    uint64_t constant;
    wj_ir_set_scalar(l->ir, WJ_SREG_MODE, mode);
    if (wj_ir_is_constant(l->ir, mode, &constant))
        l->mode = (uint32_t)constant;
    else
        wj_end_block(l, WJ_EXIT_INDIRECT, wj_ir_pc(l->ir, l->next), 0);
}
