// How x86 is told to round.
#pragma once

#include "ir/ir.h"

enum { WJ_SUPPRESS_INEXACT = 8 };

static inline unsigned wj_host_rounding(wj_rounding rounding) {
    static const unsigned fields[] = {
        [WJ_ROUND_NEAREST] = 0, [WJ_ROUND_DOWN] = 1, [WJ_ROUND_UP] = 2, [WJ_ROUND_ZERO] = 3};
    return fields[rounding];
}

// With every exception masked.
static inline uint32_t wj_mxcsr_for(wj_rounding rounding) {
    return 0x1f80 | wj_host_rounding(rounding) << 13;
}
