// What the two halves of the code for a loop that runs a lane at a time share.
#pragma once

#include "compiler/llvm/emitter.h"
#include "compiler/plan/serial.h"

// GPU code makes addresses in halves. These remember enough to use the host's 64-bit arithmetic.
typedef struct wj_dword {
    wj_llvm value;                     // An i32, or the i1 of a condition or of a mask.
    wj_llvm pair, low;                 // If it is the high half of an i64: that, and its low half.
    const struct wj_dword *addends[2]; // If it is the carry of a sum.
} wj_dword;

// A load may start in the `size` bytes from `base`, which lie at `host`.
typedef struct {
    wj_llvm base, size, host;
} wj_reach;

typedef struct {
    wj_emitter *e;
    const wj_block *body;
    const wj_serial_plan *plan;
    wj_llvm lane;            // An i64.
    LLVMBasicBlockRef stray; // For an address out of reach.
    wj_dword rows[WJ_VECTOR_REGISTERS], scalars[WJ_SCALAR_REGISTERS];
    wj_dword values[WJ_SERIAL_NODES][WJ_SERIAL_DWORDS];
    wj_reach reaches[WJ_SERIAL_NODES];
} wj_serial;

void wj_split(wj_emitter *e, wj_llvm value, wj_dword *to); // Into one dword or two.
wj_llvm wj_join(wj_emitter *e, const wj_dword *low, const wj_dword *high);
wj_llvm wj_without(wj_emitter *e, wj_llvm sum, wj_llvm term); // Their difference.
wj_llvm wj_own_bit(wj_serial *s, wj_llvm mask);

// One round of one lane, which brings `rows` and `scalars` up to date.
void wj_emit_serial_round(wj_serial *s);
