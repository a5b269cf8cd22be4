// A launch, as its kernel descriptor describes it.
#pragma once

#include "backend/cpu/engine/code.h"
#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/wave_sync.h"

#include <pthread.h>
#include <sys/queue.h>

struct wj_engine {
    wj_backend_config config;
    wj_tiers tiers;
    pthread_mutex_t lock; // Over the translations of code objects, which a tree and a list hold.
    void *objects;
    LIST_HEAD(, wj_translations) object_list;
    unsigned object_count, objects_after_sweep;
    _Atomic uint64_t code_version; // It changes whenever code may have.
    wj_wave_sync sync;
    uint64_t freshly_mapped; // For launch/rehearsal.c: all that had been, when much last was.
};

struct wj_kernel {
    wj_engine *engine;
    const wj_target_facts *facts;
    wj_code *code, *former_code; // The second is from before a debugger came or went.
    wj_code_block *entry;
    wj_shape *shape;        // NULL if no unit may run a whole workgroup.
    wj_kernel_stats *stats; // NULL unless statistics are on.
    wj_launch launch;
    unsigned watches;                      // A set of wj_watch_flag.
    bool attended;                         // Its waves and barriers need more than the quick ways.
    atomic_bool rehearses;                 // Until one of its workgroups has had to run.
    struct wj_ordered_kernel *ordered;     // For the race check.
    const uint16_t *rows_read_first;       // Shadows, for the init check. A 0 ends them.
    uintptr_t host_arguments, host_packet; // Only for the race check.
    _Atomic uint64_t exceptions;           // That its waves have raised to a debugger.
    uint64_t serial;                       // No other launch of the process has it.
    wj_kernel_info info;
    wj_setup setup;
    bool has_usual_start;     // It wants only the ids, of all that differs between waves.
    uint32_t work_item_ids[]; // For each wave of a whole workgroup, its first vector registers.
};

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

// Compilers may round a load of arguments up.
static inline uint64_t wj_readable_argument_bytes(const wj_kernel *kernel) {
    return wj_round_up(kernel->setup.argument_bytes, 16);
}
