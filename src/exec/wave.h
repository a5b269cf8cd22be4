// The state of one wave. Steps and compiled code name operands by their offset in it, so a register
// and a temporary are the same kind of thing.
#pragma once

#include "exec/region_cache.h"
#include "exec/setup.h"
#include "ir/ir.h"

#include <stddef.h>

enum {
    WJ_ROW_BYTES = 4 * WJ_MAX_LANES,
    WJ_VECTOR_TEMPORARIES = 256,
    WJ_SCALAR_TEMPORARIES = 4096,
    WJ_SMALLEST_CONSTANT = -16,
    WJ_LARGEST_CONSTANT = 64,
    WJ_POLL_SITES = 4,
    WJ_CLOCK_READS_THAT_STALL = 16,
};

typedef uint32_t wj_row[WJ_MAX_LANES];
typedef struct wj_wave wj_wave;
typedef struct wj_step wj_step;
typedef struct wj_code_block wj_code_block;

// Sets of a workgroup's waves.
typedef struct {
    uint32_t live;
    uint32_t waiting;   // At its barrier.
    uint32_t signalled; // They have arrived at a split barrier, and may run on.
    uint32_t excused;   // A split barrier opened before they came to wait for it.
} wj_barrier;

// Returns the step to run next, or NULL after the last one and after a fault.
typedef const wj_step *(*wj_handler)(wj_wave *wave, const wj_step *step);

// It is mapped whole but backed only where touched, so any register number is safe and only the
// registers that a kernel uses cost memory.
struct wj_wave {
    uint32_t scalars[WJ_SCALAR_REGISTERS];
    uint64_t all_lanes;
    uint64_t pc;        // What steps measure their instruction's address from.
    int32_t budget;     // Instructions left until the cohort that it leads yields.
    uint32_t uncounted; // Instructions of quick code that no unit's demand includes yet.
    uint32_t lanes;
    uint32_t lds_bytes;
    uint32_t private_bytes; // Per lane.
    wj_code_block *resume;  // Where it goes on when it next runs.
    uint64_t exit_value;    // Of the block that it last ran, if its cohort may part there.
    uint8_t *lds;           // With WJ_LDS_MARGIN bytes of zeros on each side.
    uint8_t *scratch;       // Rows: the lanes' dwords are interleaved, as on hardware.
    wj_region_cache *regions;
    const wj_handler *handlers;
    const wj_backend_config *config;
    wj_fault *fault;
    bool faulted;
    bool stalled;
    bool quiet; // The access is not the program's, so the memory check ignores it.
    bool awaits_sync;
    uint32_t sync_releases; // Of the resource that it waits for, when it last looked.
    struct wj_wave_sync *sync;
    uint64_t stall_places; // A hashed set of where it has stalled since a poll last saw news.
    uint64_t polls[WJ_POLL_SITES]; // Hashes of what was last seen, and where.
    uint8_t repeated_polls[WJ_POLL_SITES];
    uint8_t clock_reads;      // Since it last gave way.
    uint64_t polled, poll_pc; // The host or GPU address that it stalled on, if the second is not 0.
    const struct wj_kernel *kernel;
    const struct wj_placement *place;
    const wj_barrier *barrier;
    struct wj_wave_watch *watch; // While its kernel is watched.
    uint64_t launch;             // The serial number of the last one that it ran in.
    size_t scratch_bytes, scratch_capacity;
    struct wj_debugged_wave *debugged; // While its kernel runs under a debugger.
    wj_wave *next_spare;
    wj_calls calls; // Under a check, or if its kernel has variables.
    int64_t constants[WJ_LARGEST_CONSTANT - WJ_SMALLEST_CONSTANT + 1];
    _Alignas(WJ_ROW_BYTES) wj_row vectors[WJ_VECTOR_REGISTERS];
    wj_row spare[2]; // For a handler that calls another.
    wj_row vector_temporaries[WJ_VECTOR_TEMPORARIES];
    uint64_t scalar_temporaries[WJ_SCALAR_TEMPORARIES];
};

static inline uint32_t wj_scalar_offset(unsigned index) {
    return (uint32_t)offsetof(wj_wave, scalars) + 4 * index;
}

static inline uint32_t wj_vector_offset(unsigned index) {
    return (uint32_t)offsetof(wj_wave, vectors) + WJ_ROW_BYTES * index;
}
