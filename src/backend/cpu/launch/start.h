// The state in which waves start.
#pragma once

#include "backend/cpu/engine/kernel.h"

// Works out what it can once for the whole launch.
void wj_plan_start(wj_kernel *kernel);

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place);
void wj_place_next_workgroup(const wj_kernel *kernel, wj_placement *place);

// Sets what all waves of a launch have in common and cannot change.
void wj_join_launch(wj_wave *wave, const wj_kernel *kernel);

// Sets the registers of a workgroup's wave as the hardware does.
void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index);
// Sets only those that tell one workgroup from another.
void wj_give_workgroup_ids(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                           unsigned index);
