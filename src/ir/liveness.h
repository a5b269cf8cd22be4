// Finds which registers may still be read, by looking a bounded way ahead.
//
// A write under EXEC leaves the inactive lanes of a vector register alone, so those lanes are
// tracked apart from the active ones, and the two mix where EXEC changes.
// It needs only a way to find lifted blocks.
//
//     v1 = ...  under the lanes of a branch     v1 is live before this in the inactive lanes,
//     EXEC = all;  STORE v1                     and dead in the active ones
#pragma once

#include "ir/registers.h"

typedef struct {
    wj_registers scalars;
    wj_registers active, inactive;
} wj_live;

typedef enum { WJ_EXEC_LOSES_LANES = 1, WJ_EXEC_GAINS_LANES = 2 } wj_exec_change;

// A lifted block, and what it does to registers.
typedef struct {
    wj_block ir;
    wj_live reads; // Of the values that it starts with.
    wj_registers scalar_writes, vector_writes;
    unsigned exec_change; // It comes after every vector instruction.
    bool has_vectors, has_arrivals;
} wj_source;

// Takes the block over.
wj_source wj_source_of(wj_block ir);

void wj_live_add(wj_live *live, const wj_live *more);
// These turn what is live after a block into what is before it, or only before it changes EXEC.
void wj_live_step_back(wj_live *live, const wj_source *source);
void wj_live_before_change(wj_live *live, unsigned exec_change);

// Such a block runs one wave at a time, since each must see those that came before it.
static inline bool wj_counts_arrivals(const wj_source *source) {
    return wj_registers_any(&source->reads.scalars, WJ_SREG_BARRIER, 1) || source->has_arrivals;
}

// A block's address, in bytes from some origin, and the MODE register there.
typedef struct {
    int64_t offset;
    uint32_t mode;
} wj_place;

typedef struct {
    const wj_source *(*source_at)(void *context, wj_place place);
    // Lifts the instructions of a block that start within `bytes`. The caller frees it.
    wj_block (*lift)(void *context, wj_place place, uint32_t bytes);
    void *context;
} wj_program;

// Where a block at `offset` goes on, if that is known: to its exit's target or to the next block.
bool wj_successor(const wj_block *block, int64_t offset, bool to_target, wj_place *next);

// What is live before and after the block at `place`.
wj_live wj_live_before(wj_program program, wj_place place);
wj_live wj_live_after(wj_program program, wj_place place);
