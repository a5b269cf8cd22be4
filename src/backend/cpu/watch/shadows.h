// The init check while a kernel runs. An access to a shadow is the same access, made while the wave
// has the shadows in the place of its memory.
#pragma once

#include "backend/cpu/watch/state.h"

// For `rows_read_first`, once the kernel has its code.
const uint16_t *wj_rows_read_first(const wj_kernel *kernel);

// These make everything undefined that the hardware does not set.
void wj_shadow_workgroup(wj_group_watch *watch, uint32_t lds_bytes);
void wj_shadow_wave(wj_wave *wave);

void wj_attach_shadows(wj_region_cache caches[2]);

const wj_step *wj_access_shadow(wj_wave *wave, const wj_step *step);

// `use` completes "a value that was never written".
void wj_report_undefined(const wj_wave *wave, const wj_step *step, const char *use, int lane);
