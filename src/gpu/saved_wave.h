// One wave's part of a save area, and the registers in which a trap handler speaks to a debugger.
#pragma once

#include "exec/wave.h"
#include "gpu/context_layouts.h"

typedef struct {
    wj_wave *wave;
    const wj_kernel_info *kernel;
    uint32_t packet;        // Its index in the ring.
    bool is_first, is_last; // In its workgroup.
    uint8_t *end;           // Of its part.
} wj_saved_wave;

size_t wj_saved_bytes(const wj_saved_wave *saved);

// For the control stack. The second also saves it.
uint32_t wj_state_word(const wj_saved_wave *saved);
uint32_t wj_save_wave(const wj_saved_wave *saved);

void wj_restore_wave(const wj_saved_wave *saved);

// Has a wave go on by itself, from where its debugger found it.
void wj_free_wave(wj_wave *wave);
