// The state in which waves start.
#pragma once

#include "engine/kernel.h"

// Works out what it can once for the whole launch.
void wj_plan_start(wj_kernel *kernel);

// Where a workgroup lies in the grid.
typedef struct wj_placement {
    uint64_t index;
    uint32_t id[3];
    uint32_t size[3];
    uint32_t work_items;
    uint32_t waves;
    uint32_t unit;
    uint32_t hardware_id; // Of its first wave.
    uint32_t chiplet;
    bool partial;
} wj_placement;

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place);
void wj_place_next_workgroup(const wj_kernel *kernel, wj_placement *place);

// Sets what all waves of a launch have in common and cannot change.
void wj_join_launch(wj_wave *wave, const wj_kernel *kernel);

// Sets the registers of a workgroup's wave as the hardware does.
void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index);
