// Runs one wave from block to block.
#pragma once

#include "engine/code.h"

typedef enum {
    WJ_WAVE_YIELDED, // Its budget ran out, or it stalled.
    WJ_WAVE_AT_BARRIER,
    WJ_WAVE_ENDED,
    WJ_WAVE_FAULTED,
} wj_wave_status;

// Starts at `*position`, and leaves there the block to go on with.
wj_wave_status wj_execute(wj_wave *wave, wj_code *code, wj_code_block **position);
