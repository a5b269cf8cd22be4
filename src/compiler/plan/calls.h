// Makes the step by which a node is handed to the interpreter's handler, and lists what must be put
// into the wave for it. It needs a finished plan.
//
//     STORE global @1 + %2, 7, under %3      @1 and the bits of %3 go to scalar temporaries,
//                                            and 7 to a spare row; %2 is in rows already
#pragma once

#include "compiler/plan/plan.h"
#include "exec/step.h"

// The first scalar temporaries hold a call's arguments, its mask and its result.
enum {
    WJ_CALL_PLACE_BYTES = 64,
    WJ_FIRST_CALL_PLACE = offsetof(wj_wave, scalar_temporaries),
    WJ_CALL_MASK = WJ_FIRST_CALL_PLACE + WJ_MAX_ARGUMENTS * WJ_CALL_PLACE_BYTES,
    WJ_CALL_RESULT = WJ_CALL_MASK + WJ_CALL_PLACE_BYTES,
    WJ_AFTER_CALL_PLACES = WJ_CALL_RESULT + WJ_CALL_PLACE_BYTES,
};

typedef enum { WJ_MOVE_MASK, WJ_MOVE_SCALARS, WJ_MOVE_TO_ROWS } wj_move_kind;

typedef struct {
    wj_move_kind kind;
    wj_value value;
    uint32_t offset; // In the wave.
} wj_move;

typedef struct {
    wj_step step;
    unsigned move_count;
    wj_move moves[WJ_MAX_ARGUMENTS + 1];
} wj_call;

wj_call wj_plan_call(const wj_plan *plan, wj_value value);
