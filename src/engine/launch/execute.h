// Runs a wave from block to block, and at each barrier its neighbour if it has one.
#pragma once

#include "engine/kernel.h"

typedef enum {
    WJ_WAVE_YIELDED, // Its budget ran out, or it stalled.
    WJ_WAVE_AT_BARRIER,
    WJ_WAVE_AT_LED_BARRIER,
    WJ_WAVE_ENDED,
    WJ_WAVE_ALL_ENDED, // It ran for its whole workgroup.
    WJ_WAVE_FAULTED,
} wj_wave_status;

typedef struct {
    wj_turn turn; // Its wave starts, and is then replaced by the one that the status is about.
    const wj_kernel *kernel;
    wj_code *code;
    uint64_t interpreted; // A running count of instructions.
} wj_execution;

wj_wave_status wj_execute(wj_execution *run);
