// The pasts of the queues and of the host, whose threads count as one.
//
// A packet comes after its queue's earlier ones, after the signals that they waited for, and after
// what the host had waited for when it was submitted. The emulator may start it much later, and
// what the host learns in between does not order it. Any thread may call these.
#pragma once

#include "check/streams/past.h"

#include <stdatomic.h>

typedef struct wj_stream wj_stream;

// The two pointers count in the same unit, and last until it is closed.
wj_stream *wj_stream_open(uint64_t address, const _Atomic uint64_t *submitted,
                          const _Atomic uint64_t *started);
void wj_stream_close(wj_stream *stream);
void wj_streams_forget(void); // In a forked child.

// On the thread that takes slots in the AQL queue at this address. They come after `also` too.
void wj_note_packets(uint64_t address, uint64_t first, uint64_t count, wj_mark mark,
                     const wj_past *also);

// For the packet that starts next. `running` is its queue's oldest work that has not ended, or
// NULL. A packet that was not noted gets no stack.
void wj_work_begin(wj_stream *stream, const wj_work *running, wj_work *work);

// What follows in the queue comes after this.
void wj_stream_join(wj_stream *stream, const wj_past *past);
// What a signal behind the queue's work stands for.
wj_past wj_stream_past(wj_stream *stream);

wj_past wj_host_past(void);
bool wj_host_knows(wj_start work);
void wj_host_learns(const wj_past *past);
// Whether the host knows of it, and all packets that have yet to start do.
bool wj_all_submissions_know(wj_start work);
