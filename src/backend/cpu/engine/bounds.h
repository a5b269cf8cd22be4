// The memory check. Every access is already checked against a cached region, so this only makes the
// regions exact: a correct access costs nothing more, and a wrong one ends up here.
#pragma once

#include "backend/cpu/engine/engine.h"
#include "exec/step.h"

wj_region_source wj_regions_of_kernel(const wj_kernel *kernel);

// For a global address that the wave's regions lack. If it is mapped after all, this reports the
// access, and gives the region that it may go on in.
bool wj_trespass(const wj_wave *wave, const wj_step *step, uint64_t address, int lane,
                 wj_region *region);

// For an address past the wave's LDS or scratch. Reports it, and gives the size that really holds.
uint32_t wj_overrun(const wj_wave *wave, const wj_step *step, wj_space space, uint64_t address,
                    int lane);
