// Calls of wj_access, in runtime.ptx.
#pragma once

#include "compiler/ptx/site.h"

typedef struct {
    wj_ptx words[2];
    wj_ptx pointer; // Where the caller is to perform an atomic, or 0.
} wj_ptx_reply;

// Takes the slow path for one half. A scalar load takes 16 bytes at a time, from `skip` on.
wj_ptx_reply wj_ptx_call_access(wj_ptx_emitter *e, const wj_ptx_site *site, unsigned half,
                                unsigned skip);

// Reports a fault of the instruction at hand, and ends the wave.
void wj_ptx_raise(wj_ptx_emitter *e, wj_fault_kind kind);
void wj_ptx_interrupt(wj_ptx_emitter *e, wj_ptx payload);
