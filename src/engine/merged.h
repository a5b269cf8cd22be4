// Variants that run a whole workgroup from start to end: see ir/specialise/merge.h. A kernel has a
// short chain of them for each shape of workgroup. A first wave that none suits runs as usual.
#pragma once

#include "engine/variant.h"

enum { WJ_MERGED_LEVELS = 2, WJ_MOST_MERGE_REFUSALS = 4 };

typedef struct wj_merged {
    wj_variant first;
    uint64_t shape;
    atomic_uint refusals; // Samples whose waves could not be merged.
    struct wj_merged *next;
} wj_merged;

// Makes the chain if it is new.
wj_merged *wj_merged_for(wj_code_block *entry, const uint32_t workgroup[3], unsigned id_axes);

// Whether some wave is known to run from `entry` to its end in one unit.
bool wj_merging_may_pay(wj_code_block *entry);

static inline bool wj_merged_is_useful(wj_merged *merged) {
    return atomic_load_explicit(&merged->refusals, memory_order_relaxed) < WJ_MOST_MERGE_REFUSALS ||
           wj_variant_code(&merged->first);
}

void wj_merged_free(wj_merged *list);
