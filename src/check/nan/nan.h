// The nan check. Maths libraries make infinities and NaNs on the way to finite results, so one
// counts only if it comes to be stored. Each lane of each register therefore has an *origin*: the
// instruction that made its value from finite ones. The check looks at a wave's registers between
// any two instructions.
//
// What passes through LDS or private memory, or from lane to lane, is known again by its bits.
#pragma once

#include "check/findings.h"
#include "check/targets.h"
#include "exec/wave.h"

enum { WJ_NANS_PASSED = 16 };

typedef struct {
    uint64_t pc; // 0 for a value that has none.
    const char *what;
} wj_origin;

// A workgroup's. It starts as zeros.
typedef struct {
    unsigned count;
    struct {
        uint32_t bits;
        bool is_half;
        wj_origin origin;
    } list[WJ_NANS_PASSED];
} wj_passed_nans;

// It serves one wave after another.
typedef struct wj_nan_wave wj_nan_wave;

wj_nan_wave *wj_nan_start(wj_nan_wave *used, wj_passed_nans *passed);
void wj_nan_free(wj_nan_wave *self);

// Before each instruction.
void wj_nan_step(wj_nan_wave *self, const wj_wave *wave, const wj_kernel_code *kernel, uint64_t pc);
// Before that instruction stores these rows, or gives them to an atomic.
void wj_nan_store(wj_nan_wave *self, wj_side side, const wj_targets *targets, const wj_row *data);
