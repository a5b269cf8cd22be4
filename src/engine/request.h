// What the engine asks the compiler for, and how it calls the result.
#pragma once

#include "engine/handlers.h"
#include "ir/specialise.h"

typedef enum {
    WJ_OUTCOME_DONE,    // The value is that of the last block's exit, or 1 from merged waves.
    WJ_OUTCOME_MISSED,  // A guard failed. The wave stands at the start of the unit.
    WJ_OUTCOME_FAULTED, // The wave has the fault.
    WJ_OUTCOME_LOST, // Plus n: like a miss, because the address in the value lies outside site n.
} wj_outcome_status;

typedef struct {
    wj_wave *wave;
    wj_variant *variant;
    wj_region *sites; // The region cache's, of which a variant has one for each global TRANSLATE.
    uint32_t serial_instructions; // Of those that ran, how many did so a lane at a time.
} wj_turn;

typedef struct {
    uint64_t value;
    uint64_t status;
} wj_outcome;

// The code takes what it runs off the wave's budget. While some is left, it goes on by itself to
// other compiled code: the next variant after a miss, the next block, or at a barrier the wave's
// neighbour. The outcome is that of the last variant, which it leaves in the turn.
typedef wj_outcome (*wj_unit_code)(wj_wave *wave, wj_variant *variant, wj_turn *turn);

// Holds no address, so equal code in any process gives equal bytes. The caller frees them.
void *wj_request_encode(const wj_unit *unit, wj_simd simd, size_t *size);

// Returns false if the bytes are malformed. The unit is to be freed either way.
bool wj_request_decode(const void *bytes, size_t size, wj_unit *unit, wj_simd *simd);
