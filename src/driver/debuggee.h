// The side of driver/debug_link.h in the process that is debugged, and the runtime's handshake.
#pragma once

#include "driver/handler.h"

// Call it once, before the others.
void wj_prepare_for_debuggers(void);
// Connects to one, if it is there and has yet to hear from this process.
void wj_look_for_debugger(void);

wj_kfd_handler wj_kfd_enable_runtime;
bool wj_runtime_takes_exceptions(void);

// A callback of the GPUs.
void wj_tell_debugger(void *context, uint64_t exceptions);

void wj_forget_debugger_after_fork(void);
