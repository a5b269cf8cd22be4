// The blocks translated so far for one GPU. They are added without a lock and never removed: when
// code changes, the engine starts a new set, and the old one lasts as long as its kernels.
#pragma once

#include "engine/lower.h"

#include <stdatomic.h>

typedef struct wj_code wj_code;
typedef struct wj_code_block wj_code_block;

// The same bytes mean different things in different modes.
typedef struct {
    uint64_t pc;
    uint32_t mode;
    uint32_t lanes;
} wj_code_key;

struct wj_code_block {
    wj_code_key key;
    wj_lowered lowered;
    wj_exit exit;
    uint32_t bytes;
    _Atomic(wj_code_block *) successors[2]; // The next block and the exit's target, once known.
    wj_code_block *next_in_bucket;
    wj_lane_table *tables;
    uint32_t words[]; // What it was made from.
};

wj_code *wj_code_create(const wj_engine_config *config, const wj_handler *handlers);
wj_code *wj_code_retain(wj_code *code);
void wj_code_release(wj_code *code);

// Translates the block if it is new. An address that is not mapped gives one that faults.
wj_code_block *wj_code_find(wj_code *code, wj_code_key key);

// Whether every block still matches GPU memory.
bool wj_code_is_current(const wj_code *code);

// The mapped words from `pc` on, if there are any.
const uint32_t *wj_code_words(wj_address_map *memory, uint64_t pc, size_t *count);
