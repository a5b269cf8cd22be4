// A launch, and the state in which its waves start.
#pragma once

#include "engine/code.h"
#include "engine/stats.h"
#include "engine/wave_sync.h"

#include <pthread.h>

enum { WJ_MAX_WORKGROUP_SIZE = 1024, WJ_MAX_USER_SCALARS = 32 };

struct wj_engine {
    wj_engine_config config;
    wj_tiers tiers;
    pthread_mutex_t lock; // Over `code`.
    wj_code *code;
    atomic_bool code_may_be_stale;
    wj_wave_sync sync;
};

typedef struct wj_start_facts wj_start_facts; // How targets differ in starting a wave.

struct wj_kernel {
    wj_engine *engine;
    const wj_start_facts *facts;
    wj_code *code;
    wj_code_block *entry;
    wj_kernel_stats *stats; // NULL unless statistics are on.
    wj_launch launch;
    uint64_t serial; // No other launch of the process has it.
    wj_kernel_info info;
    uint32_t private_bytes;
    uint32_t system_enables; // The descriptor's second resource word.
    uint32_t register_allocation;
    uint32_t user_scalars[WJ_MAX_USER_SCALARS];
    uint32_t work_item_ids[]; // Of a whole workgroup, packed.
};

// Where a workgroup lies in the grid.
typedef struct {
    uint32_t id[3];
    uint32_t size[3];
    uint32_t work_items;
    uint32_t waves;
    uint32_t compute_unit;
    bool partial;
} wj_placement;

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place);

// Sets what all waves of a launch have in common and cannot change.
void wj_join_launch(wj_wave *wave, const wj_kernel *kernel);

// Sets the registers of a workgroup's wave as the hardware does.
void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index);

// The engine's translations, retained, and dropped first if they are stale.
wj_code *wj_engine_code(wj_engine *engine);
