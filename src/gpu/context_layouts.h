// How each generation lays out the waves that it saves, as AMD's debugger library reads them.
//
//     | header ... control stack | the last wave | ... | the first wave |
//     a wave: | VGPRs | AGPRs | SGPRs | 16 hardware registers | 16 TTMPs | LDS | gap |
//
// The control stack has words of state, which give the sizes of the waves that follow, and a word
// for each wave. Only a workgroup's first has LDS.
#pragma once

#include "exec/debugging.h"

// The hardware registers that all have in one place. RDNA4 has STATE_PRIV and EXCP_FLAG_PRIV in the
// last two.
enum { WJ_SAVED_M0, WJ_SAVED_PC, WJ_SAVED_EXEC = 3, WJ_SAVED_STATE = 5, WJ_SAVED_EXCEPTIONS };

typedef struct {
    wj_target_set targets;
    uint8_t gap, sgprs;
    uint8_t state_words, lds_shift;
    uint32_t state, wave32;                  // Bits of the first such word.
    uint32_t has_scratch, is_first, is_last; // Bits of a wave's word.

    uint8_t mode, status,
        flat_scratch; // Hardware registers. The last is 0 if it is among the SGPRs.
    uint8_t control;  // The one that has these two:
    uint32_t steps, heeds_watches;
    uint32_t scc, halt;             // Bits of WJ_SAVED_STATE.
    uint32_t flags[WJ_TRAP_CAUSES]; // Bits of WJ_SAVED_EXCEPTIONS.

    // TTMPs. Where a wave cannot halt at every instruction, the trap handler parks it elsewhere,
    // and keeps its place in one of them. Another may have a mark that says that they are set up.
    uint8_t packet, packet_shift, parked_pc, marked;
} wj_context_layout;

const wj_context_layout *wj_context_layout_of(wj_target target);
