// The blocks translated so far for the kernels of one code object, wherever their calls lead. They
// are added without a lock and never removed: when code changes, the engine starts a new set, and
// the old one lasts as long as its kernels.
#pragma once

#include "engine/lower.h"
#include "engine/merged.h"

#include <stdatomic.h>

// The same bytes mean different things in different modes.
typedef struct {
    uint64_t pc;
    uint32_t mode;
    uint32_t lanes;
} wj_code_key;

struct wj_code_block {
    wj_variant variants[2];      // By whether EXEC is full.
    _Atomic(wj_merged *) merged; // If a kernel starts here.
    wj_code_key key;
    _Atomic(wj_code_block *) successors[2]; // The next block and the exit's target, once known.
    wj_lowered lowered;
    wj_source source;
    wj_code_block *next_in_bucket;
    uint32_t word_count;
    uint32_t words[]; // What it was made from.
};

enum {
    WJ_WATCHES_OF_BARRIERS = WJ_CHECK_RACE | WJ_WATCH_LDS_WRITES,
    WJ_WATCHES_OF_ACCESSES = WJ_WATCHES_OF_BARRIERS | WJ_WATCH_PROFILE,
};

// How code runs.
typedef struct {
    const wj_handler *handlers;
    wj_engine_mode mode;
    wj_simd simd;     // Of compiled code.
    unsigned watches; // A set of wj_watch_flag.
    bool shuffles;    // The schedule is random, by this seed.
    uint64_t seed;
} wj_tiers;

typedef struct {
    const wj_engine_config *config;
    wj_tiers tiers;
    atomic_uint references;
    unsigned bucket_count; // A power of two.
    _Atomic(wj_code_block *) buckets[];
} wj_code;

// `bytes` is the size of the code object.
wj_code *wj_code_create(const wj_engine_config *config, wj_tiers tiers, uint64_t bytes);
wj_code *wj_code_retain(wj_code *code);
void wj_code_release(wj_code *code);

static inline wj_variant *wj_first_variant(wj_code_block *block, const wj_wave *wave) {
    return &block->variants[(~wj_read64(wave->scalars + WJ_SREG_EXEC) & wave->all_lanes) == 0];
}

// Translates the block if it is new. An address that is not mapped gives one that faults.
wj_code_block *wj_code_find(wj_code *code, wj_code_key key);

// A block's IR, with what the checkers add.
wj_block wj_code_lift(const wj_code *code, wj_code_key key, const uint32_t *words, size_t count);

// Whether every block still matches GPU memory.
bool wj_code_is_current(const wj_code *code);
