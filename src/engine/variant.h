// The compiled code that starts at a block. Waves with a full EXEC and others each have a chain of
// variants, in which a wave that fails the guards of one tries the next.
#pragma once

#include "engine/request.h"
#include "engine/service/service.h"

typedef struct wj_code_block wj_code_block;

struct wj_variant {
    wj_order order;
    uint64_t pc;
    uint32_t first_site;
    uint8_t level : 6;
    uint8_t full : 1;
    uint8_t merged : 1; // It runs all the waves of a workgroup: see engine/merged.h.
    atomic_bool ordered;
    atomic_ushort heat; // Waves that have wanted it, until it is ordered.
    _Atomic(wj_variant *) next;
    wj_variant *links[2]; // The variants of the next block and of the exit's target.
    wj_code_block *block;
    wj_code_block *last;    // Whose exit the code takes.
    wj_code_block **blocks; // Those that it covers, up to a NULL.
};

static inline wj_unit_code wj_variant_code(wj_variant *variant) {
    return (wj_unit_code)atomic_load_explicit(&variant->order.code, memory_order_acquire);
}

// The address of the barrier at which a wave waits.
static inline uint64_t wj_barrier_of(const wj_wave *wave) {
    enum { BARRIER_BYTES = 4 };
    return wave->resume->pc - BARRIER_BYTES;
}

// Makes it if it is new.
wj_variant *wj_variant_after(wj_variant *variant);

// Frees what the first variant of a chain owns, the rest of the chain included.
void wj_variants_free(wj_variant *first);
