// The blocks translated so far for the kernels of one code object, wherever their calls lead. They
// are added without a lock and never removed: when code changes, the engine starts a new set, and
// the old one lasts as long as its kernels.
#pragma once

#include "backend/cpu/engine/engine.h"
#include "backend/cpu/interp/lower.h"
#include "backend/cpu/jit/version.h"
#include "backend/order/program_order.h"
#include "protocol/blob.h"

#include <stdatomic.h>

// The same bytes mean different things in different modes.
typedef struct {
    uint64_t pc;
    uint32_t mode;
    uint16_t lanes;
    uint16_t instructions; // If the block is cut short. Otherwise 0.
} wj_code_key;

struct wj_code_block {
    wj_code_key key;
    bool can_stall, counts_arrivals;
    _Atomic int32_t loop_bytes; // See wj_reading_loop_end. Negative until that is known.
    _Atomic(wj_shape *) shapes; // These four, if a kernel starts here.
    _Atomic(wj_program_order *) order;
    uint64_t freshly_mapped; // The engine's, when the next was last renewed.
    atomic_int rehearsals_to_fail;
    _Atomic(wj_versions *) for_workgroups;
    wj_versions versions[WJ_SCOPE_WORKGROUP][2]; // By scope, and by whether EXEC is full.
    _Atomic(wj_code_block *) shortened;          // The latest such copy.
    _Atomic(wj_code_block *) successors[2]; // The next block and the exit's target, once known.
    wj_lowered lowered;
    wj_source source;
    wj_code_block *next_in_bucket;
    uint32_t word_count;
    uint32_t words[]; // What it was made from.
};

enum {
    WJ_WATCHES_OF_ACCESSES =
        WJ_CHECK_RACE | WJ_WATCH_IN_FLIGHT | WJ_WATCH_PROFILE | WJ_CHECK_NAN | WJ_WATCH_WRITES,
    // These look at a wave between instructions, so each is a block, and none is compiled.
    WJ_STEPWISE_WATCHES = WJ_CHECK_NAN | WJ_WATCH_DEBUGGER | WJ_WATCH_LINES | WJ_WATCH_REGISTERS,
    // These keep nothing for a wave.
    WJ_LIGHT_WATCHES =
        WJ_CHECK_MEMORY | WJ_CHECK_HAZARD | WJ_WATCH_COVERAGE | WJ_WATCH_BOUNDS | WJ_WATCH_CALLS,
    WJ_WORKGROUP_WATCHES = WJ_LIGHT_WATCHES | WJ_CHECK_RACE, // A unit may run a whole one.
};

// How code runs.
typedef struct {
    const wj_handler *handlers;
    wj_engine_mode mode;
    wj_simd simd;      // Of compiled code.
    unsigned watches;  // A set of wj_watch_flag.
    unsigned disabled; // A set of wj_pass.
    uint64_t identity; // As in wj_kernel_code, if anything is watched.
    bool shuffles;     // The schedule is random, by this seed.
    uint64_t seed;
} wj_tiers;

// GPU code that a unit was made from in another process, and that may have no blocks here.
typedef struct wj_code_range {
    uint64_t start, bytes;
    wj_key hash;
    struct wj_code_range *next;
} wj_code_range;

typedef struct wj_code {
    const wj_backend_config *config;
    wj_tiers tiers;
    struct wj_code *next; // Of the same code object, with other watches.
    _Atomic(wj_code_range *) ranges;
    atomic_uint references;
    atomic_uint orders_under_way;
    unsigned bucket_count; // A power of two.
    _Atomic(wj_code_block *) buckets[];
} wj_code;

// `bytes` is the size of the code object.
wj_code *wj_code_create(const wj_backend_config *config, wj_tiers tiers, uint64_t bytes);
wj_code *wj_code_retain(wj_code *code);
void wj_code_release(wj_code *code);

// The address of the barrier at which a wave waits.
static inline uint64_t wj_barrier_of(const wj_wave *wave) {
    enum { BARRIER_BYTES = 4 };
    return wave->resume->key.pc - BARRIER_BYTES;
}

// Translates the block if it is new. An address that is not mapped gives one that faults.
wj_code_block *wj_code_find(wj_code *code, wj_code_key key);

// Likewise, but never one whose words have changed, as they do when a debugger sets a breakpoint.
wj_code_block *wj_code_find_current(wj_code *code, wj_code_key key);

// The block with only the instructions of another that start within `bytes`.
wj_code_block *wj_code_shorten(wj_code *code, wj_code_block *whole, uint32_t bytes);
// Its key.
wj_code_key wj_shortened_key(const wj_code_block *whole, uint32_t bytes);

// A block's IR, with what the checkers add.
wj_block wj_code_lift(const wj_code *code, wj_code_key key, const uint32_t *words, size_t count);

// Says false if the bytes are not all mapped.
bool wj_hash_code(const wj_code *code, uint64_t start, uint64_t bytes, wj_key *hash);

// Says whether GPU memory has that hash, and if so adds the range.
bool wj_code_rely_on(wj_code *code, uint64_t start, uint64_t bytes, wj_key hash);

// Whether a block, or every block and range, still matches GPU memory.
bool wj_block_is_current(const wj_code *code, const wj_code_block *block);
bool wj_code_is_current(const wj_code *code);
