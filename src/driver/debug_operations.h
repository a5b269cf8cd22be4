// DBG_TRAP's operations, in the process that is debugged. One thread at a time may call these.
#pragma once

#include "driver/debug_link.h"
#include "driver/process.h"

// What that thread shares with the program's, and with the GPUs'.
typedef struct {
    _Atomic uint64_t reported;   // The exceptions that the debugger wants to hear of.
    _Atomic uint64_t exceptions; // Of the process itself.
    atomic_bool is_enabled;
    atomic_bool holds_runtime; // It waits until the debugger has seen it come or go.
    _Atomic uint64_t debug_list;
    atomic_bool has_runtime;
    uint32_t flags;
} wj_debug_session;

// Gives the message its result.
void wj_do_debug_operation(wj_process *process, wj_debug_session *session,
                           wj_debug_message *message);

// For a debugger that has gone without a word. Its breakpoints may be in the code yet.
void wj_abandon_debugging(wj_process *process, wj_debug_session *session);
