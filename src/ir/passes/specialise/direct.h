// Turns loads and stores whose addresses have a form into direct ones, which share one check of
// their range. It needs those forms, and a sample whose addresses are in range.
//
//     LOAD lds (@1; 4, 8, ...) offset 0             @2 = TRANSLATE lds @1, 512 bytes
//     LOAD lds (@1; 4, 8, ...) offset 256    ->     LOAD direct @2 (0; 4, 8, ...) offset 0
//                                                   LOAD direct @2 (0; 4, 8, ...) offset 256
#pragma once

#include "ir/passes/specialise/form.h"

// The TRANSLATE nodes so far, which nearby accesses share.
typedef struct {
    wj_value nodes[WJ_MAX_TRANSLATIONS];
    unsigned count;
    unsigned written; // A bit for each wj_space that may have changed since the unit began.
} wj_translations;

// `forms` and `values` are those of the node's arguments. Gives the value of a load, any value for
// a store, or WJ_NONE. With `as_uniform`, a load that is the same in all lanes is made known.
wj_value wj_direct_access(wj_guesser *g, wj_translations *made, const wj_node *node,
                          const wj_form *forms, const wj_value *values, bool as_uniform);
