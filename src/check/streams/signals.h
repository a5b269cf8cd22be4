// When the host learns what a signal stands for.
//
// HIP looks at its signals through ROCr's functions, also where it then leaves a wait out because
// the work is done. So its signals are *followed*: one counts when a thread of the program finds it
// complete. Others may be read in ways that nothing sees, and count as soon as they complete.
//
// HIP also has ROCr's thread call it back. That may wake the program or call it, so it counts at
// once too, unless HIP asked for it only to tidy up behind an event.
#pragma once

#include "check/streams/retired.h"

// A signal is the address of its amd_signal_t.
void wj_signal_follow(uint64_t signal);
void wj_signal_forget(uint64_t signal);
void wj_signal_has_handler(uint64_t signal);
void wj_signal_is_seen(uint64_t signal, bool is_complete);

// For the GPU, before it changes the signal, and after it has waited for one.
void wj_signal_completes(uint64_t signal, const wj_past *past);
wj_past wj_signal_past(uint64_t signal);

// ROCr has been asked for a copy. It leaves out the waits for signals that are complete by then.
void wj_note_copy(uint64_t destination, uint64_t size, const uint64_t *signals, unsigned count,
                  uint64_t completion);
// Completes a copy's work, which is known by where it writes or else by its signal.
void wj_describe_copy(wj_work *work, uint64_t destination, uint64_t completion);

// What the program's call of HIP does with the signals that it finds complete.
typedef enum {
    WJ_CALL_SUBMITS, // They order what it submits next. Only those that it finds last are waits.
    WJ_CALL_RECORDS, // Likewise, and its handlers only tidy up.
    WJ_CALL_JOINS,   // They order only its stream, which it has wait for an event.
    WJ_CALL_WAITS,   // They are waits, as is what HIP has retired of the stream.
    WJ_CALL_AWAITS_EVENT, // That counts only if it looks at none.
} wj_call_kind;

// Around such a call. One within another is a part of it.
void wj_call_begin(wj_call_kind kind, wj_hip_stream stream);
void wj_call_end(bool has_succeeded);
// For a packet that the thread submits.
wj_past wj_call_submits(void);
// A kernel or a copy, as against a barrier.
void wj_call_gives_work(void);
bool wj_call_has_given_work(void);
// That of the host, with what the thread's call has found.
wj_past wj_thread_past(void);
