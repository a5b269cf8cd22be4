// How a warp becomes a wave, and how it ends. backend/cpu/launch/start.c does this on the CPU.
#pragma once

#include "compiler/ptx/emitter.h"

void wj_ptx_describe_start(const wj_ptx_request *request, wj_start_traits *start);

// Sets only the registers that the kernel needs. It comes once all blocks have been written.
void wj_ptx_start(wj_ptx_emitter *e);
void wj_ptx_finish(wj_ptx_emitter *e);

// Ends the wave if the host has asked for that.
void wj_ptx_heed_stop(wj_ptx_text *t);

// A thread's own bit of a dword.
wj_ptx wj_ptx_own_bit(wj_ptx_text *t, wj_ptx bits);
