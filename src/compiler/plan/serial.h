// Finds the loops that are quicker a lane at a time.
//
// When each lane walks a list of its own, lockstep spends most of its time on gathers and on lanes
// that have finished. If such a loop stores nothing and its lanes never see one another, each can
// run through its rounds alone, in scalar code, and leave the wave just as lockstep would.
// It needs a loop's unit for one wave.
//
//     do { sum += values[i]; } while (++i < end)     ->     for each active lane: the same, in
//     scalars
#pragma once

#include "ir/passes/specialise/specialise.h"

enum { WJ_SERIAL_NODES = 256, WJ_SERIAL_DWORDS = 4, WJ_SERIAL_ROWS = 32 };

// What a node's value is to one lane.
typedef enum {
    WJ_SERIAL_NUMBER,  // Its own, or a uniform that depends only on the round.
    WJ_SERIAL_MASK,    // A uniform of which it needs only its own bit.
    WJ_SERIAL_VERDICT, // It depends on whether any lane goes on, which the last to stop knows.
} wj_serial_kind;

typedef struct {
    uint8_t kinds[WJ_SERIAL_NODES];
    wj_registers masks; // The first register of each mask that the loop writes.
    unsigned stops;     // The one, if not EXEC, that is clear in each lane that goes on.
} wj_serial_plan;

static inline bool wj_is_constant(const wj_block *body, wj_value value, uint64_t bits) {
    return body->nodes[value].op == WJ_OP_CONSTANT && body->nodes[value].imm == bits;
}

bool wj_plan_serial(const wj_unit *unit, wj_serial_plan *plan);
