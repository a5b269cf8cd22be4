// Makes the units that are compiled, by guessing that other waves will be like one sample.
//
// A unit follows the sample through several blocks. Addresses that are linear in the lane number
// become scalar arithmetic and direct accesses. Every guess has a guard, and all guards come before
// the first effect, so a wave that fails one can simply run other code.
#pragma once

#include "ir/liveness.h"

// What to guess. A wave that fails the guards of one level is the sample for the next.
typedef enum {
    WJ_GUESS_BOLDLY, // Even that large strides are constant.
    WJ_GUESS_ANEW,   // Three times: the way of each branch, and that lanes agree in comparisons.
    WJ_GUESS_SHAPES = WJ_GUESS_ANEW + 3, // Only that addresses are linear and in range.
    WJ_GUESS_NOTHING,                    // The unit suits every wave.
} wj_guess_level;

// A wave at the start of a block.
typedef struct {
    wj_program program; // Offsets count from `pc`.
    uint64_t pc;
    uint32_t mode;
    uint32_t lanes;
    const uint32_t *scalars;
    const uint32_t (*vectors)[WJ_MAX_LANES];
    // To merge the waves of a workgroup that is about to start, of which this is the first: their
    // number, and for each of them the first `id_rows` vector registers. Otherwise 0.
    unsigned waves, id_rows;
    const uint32_t *ids;
    uint64_t scratch_address;
    bool exact_lds;      // Reading past its end must not pass for reading zeros.
    bool watches_memory; // A checker has to see each access, so none may be direct.
    bool watches_races;  // It has to see stores, and is told of direct loads by a probe.
    // What a WJ_PROBE_WAITS at `offset` gives for a value. It says false if that has to report.
    bool (*foresee)(void *context, int64_t offset, uint32_t bytes, uint32_t *value);
    // What TRANSLATE would find for these bytes, or NULL. It takes the program's context.
    const uint8_t *(*translate)(void *context, wj_space space, uint64_t address, uint64_t bytes,
                                bool write);
} wj_sample;

static inline unsigned wj_items_of(const wj_sample *sample) {
    return sample->lanes * (sample->waves ? sample->waves : 1);
}

enum { WJ_MAX_TRACE = 24, WJ_MAX_TRANSLATIONS = 256 };

typedef struct {
    // A loop runs `enter`, then `body` until that clears WJ_SREG_REPEAT or fails a guard, and then
    // `leave`. Other units have only a body. Its exit value is that of the last block.
    wj_block enter, body, leave;
    wj_registers live_vectors; // After the body.
    wj_exit_kind exit_kind;
    uint32_t instructions;
    uint32_t waves; // If not 0, the body's guards run once, and the rest for each of so many waves.
    bool loops;
    bool full; // It serves waves with every lane active, or else any wave.
    unsigned block_count;
    wj_place blocks[WJ_MAX_TRACE];
} wj_unit;

// The unit has no blocks if waves were to be merged and cannot be.
wj_unit wj_specialise(const wj_sample *sample, wj_guess_level level);
void wj_unit_free(wj_unit *unit);
