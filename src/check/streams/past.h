// What a kernel, a copy or the host is sure to come after.
//
// Work is known by its queue and by the logical time at which it started. A queue's work is in
// order, so one time for each queue says all: this is a vector clock.
#pragma once

#include "check/host_stack.h"

#include <stdbool.h>
#include <stdint.h>

// Queues beyond these share a place, which orders them and so errs towards silence.
enum { WJ_STREAMS = 64 };

typedef struct {
    uint32_t stream;
    uint64_t time;
} wj_start;

typedef struct {
    uint64_t through[WJ_STREAMS];
    uint64_t acquired; // The last time that any of it took a flag: see check/race/order.h.
} wj_past;

// What a packet stands for: an event of check/memory/blocks.h, or a word that the host may poll.
typedef struct {
    enum { WJ_NO_MARK, WJ_MARK_FLAG, WJ_MARK_ALLOCATION, WJ_MARK_RELEASE } kind;
    uint64_t base, size;
} wj_mark;

// A kernel, or a packet of a copy engine.
typedef struct wj_work {
    wj_start start;
    wj_past past;
    _Atomic uint64_t acquired;  // As in its past, while it runs.
    const wj_host_stack *stack; // That submitted it, or NULL.
    wj_mark mark;
} wj_work;

uint64_t wj_time_now(void);
// Gives the new time.
uint64_t wj_time_advance(void);
// A time later than any that those two have given. Threads that only release need not write to it.
uint64_t wj_time_of_release(void);

static inline bool wj_past_has(const wj_past *past, wj_start work) {
    return work.time <= past->through[work.stream];
}

// Says whether that added anything.
bool wj_past_join(wj_past *past, const wj_past *more);
