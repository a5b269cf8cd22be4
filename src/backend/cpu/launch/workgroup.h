// A resident workgroup. Its waves keep their registers and places for the workgroups that follow
// it.
#pragma once

#include "backend/cpu/engine/kernel.h"
#include "backend/cpu/watch/watch.h"

// How far rehearsal.c has come.
typedef struct {
    uint32_t started, ended; // Waves.
    uint32_t since_store;    // Instructions.
    uint64_t first, last;    // The bytes between which its stores lie.
} wj_rehearsal;

struct wj_workgroup {
    wj_kernel *kernel;
    wj_placement place;
    wj_barrier barrier;
    bool has_started;
    wj_rehearsal rehearsal;
    uint32_t resting; // Waves that have given way, until no other can run.
    int32_t lead;     // Instructions that waves may yet run while others wait.
    uint32_t lds_capacity;
    uint32_t lds_bytes; // What the margins of zeros surround.
    uint64_t random;    // For a shuffled schedule.
    wj_group_watch *watch;
    struct wj_debugged_wave *debugged; // One for each wave, or NULL.
    wj_wave *waves[WJ_MAX_WAVES];
    _Alignas(64) uint8_t lds[];
};
