// Makes the units that are compiled. It needs a sample of the waves that are about to run one, and
// takes whatever has been proved of their kernel.
//
// A unit follows the sample through several blocks. Addresses that are affine in the work-item's
// number become scalar arithmetic and direct accesses:
//
//     %2 = SHL (GET_VECTOR #0) 2               @5 = TRANSLATE global @1, 1024 bytes
//     %3 = LOAD global @1 + %2          ->     %6 = LOAD direct @5 + (0; 4, 8, 16, ...)
//
// What is true of the sample and has no proof is speculated, behind a guard. All guards come before
// the first effect, so waves that fail one can simply run other code.
#pragma once

#include "ir/analysis/facts.h"
#include "protocol/setting_table.h"

// The waves that one call of a unit runs.
typedef enum {
    WJ_SCOPE_WAVE,   // One.
    WJ_SCOPE_COHORT, // Any that are at the same place. Each has its own scalars and guards.
    // All of a workgroup, with every lane active. Forms span the workgroup, and what is known is
    // worked out and guarded once.
    WJ_SCOPE_WORKGROUP,
} wj_scope;

typedef const uint32_t (*wj_sampled_rows)[WJ_MAX_LANES];

// A wave at the start of a block, or for a whole workgroup all of them.
typedef struct {
    wj_program program; // Offsets count from `pc`.
    uint64_t pc;
    int64_t floor,
        limit; // The unit keeps between these offsets, since other waves come first outside.
    uint32_t mode;
    uint32_t lanes;
    wj_scope scope;
    bool full;
    bool passes_barriers, splits_barriers;
    unsigned disabled;     // A set of wj_pass.
    bool may_decline;      // Waves that could do better than the sample will get another version.
    unsigned vector_lanes; // Of the host.
    const wj_facts_at *proved; // For a whole workgroup. It may be NULL.
    unsigned waves;            // In the sample.
    const uint32_t *const *scalars;
    const wj_sampled_rows *vectors;
    wj_registers differing; // The scalar registers that the waves may not share.
    // If the workgroup is about to start: how many vector registers hold its ids. Otherwise 0.
    unsigned id_rows;
    uint64_t scratch_address;
    bool exact_lds;      // Reading past its end must not pass for reading zeros.
    bool watches_memory; // A checker has to see each access, so none may be direct.
    bool watches_races;  // It has to see stores, and is told of direct loads by a probe.
    // Of waves at two offsets, those with the lower position run first.
    uint64_t (*position_of)(void *context, int64_t offset);
    // What a probe of waits, or one that tells only once, at `offset` gives for a value. It says
    // false if that has something to tell.
    bool (*foresee)(void *context, int64_t offset, wj_probe probe, uint32_t *value);
    // What TRANSLATE would find for these bytes, or NULL. It takes the program's context.
    const uint8_t *(*translate)(void *context, wj_space space, uint64_t address, uint64_t bytes,
                                bool write);
} wj_sample;

static inline unsigned wj_items_of(const wj_sample *sample) {
    return sample->lanes * sample->waves;
}

static inline uint32_t wj_item_in(const wj_sample *sample, unsigned row, unsigned item) {
    return sample->vectors[item / sample->lanes][row][item % sample->lanes];
}

typedef struct {
    unsigned first, end;
} wj_items;

// A store under a range of at most so many items goes item by item, wherever they point.
enum { WJ_FEW_ITEMS = 4 };

enum { WJ_MAX_TRACE = 128, WJ_MAX_TRANSLATIONS = 256 };

typedef struct {
    // A loop runs `enter`, then `body` until that clears WJ_SREG_REPEAT or fails a guard, and then
    // `leave`. Other units have only a body. Its exit value is that of the last block.
    wj_block enter, body, leave;
    wj_registers live_vectors; // After the body.
    wj_exit_kind exit_kind;
    uint32_t instructions;
    wj_scope scope;
    uint32_t waves;      // For a whole workgroup. Otherwise 1.
    wj_registers agreed; // Scalar registers that its waves are sure to share as it starts.
    bool knows_ids;   // It starts the workgroup and has a form for each, so it does not read them.
    bool is_for_edge; // It guards that some address has no form.
    bool has_twins;   // Its waves seem to do much of their work alike,
    wj_registers alike_rows; // and to start with the same in these vector registers.
    bool loops;
    bool may_go_by_lane;
    uint8_t final_exits; // A bit for each exit value after which nothing reads what `leave` writes.
    bool full;           // It serves waves with every lane active, or else any wave.
    unsigned block_count;
    wj_place blocks[WJ_MAX_TRACE];
    int64_t begin, end; // The offsets of its lowest instruction, and past its highest.
} wj_unit;

// A unit for a whole workgroup has no blocks if its waves would run faster with scalars of their
// own.
wj_unit wj_specialise(const wj_sample *sample);
void wj_unit_free(wj_unit *unit);
