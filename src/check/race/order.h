// What orders the accesses of different workgroups, for the race check: streams, and atomics.
//
// Streams are followed exactly, by check/streams. Atomics are not: an access is released when its
// wave next passes something on, and whoever acquires at a later time is taken to know of it,
// whichever flag that was. This errs towards silence, and costs the same however many workgroups
// there are.
#pragma once

#include "check/streams/past.h"
#include "exec/kernel_code.h"

#include <sys/queue.h>

// The workgroups of all launches are numbered in turn, from 1.
enum { WJ_GROUP_BITS = 30, WJ_CLOCK_BITS = 23 };
// A workgroup's clock goes to the next multiple of this at a barrier.
enum { WJ_TICKS_IN_A_PHASE = 16 };
enum { WJ_MOST_DOUBTS = 16 };

// A copy, or an access of the host, counts as a kernel of one workgroup.
typedef struct wj_ordered_kernel {
    wj_kernel_code code;
    uint64_t entry;
    wj_work work;
    uint32_t first, count; // Its workgroups' numbers.
    uint32_t waves;
    // The earlier workgroups that may not be before it lie in these ranges, in rising order. The
    // last grows to hold any more.
    struct {
        uint32_t first, end;
    } doubts[WJ_MOST_DOUBTS];
    uint32_t doubt_count;
    uint32_t floor, ceiling; // Around them all. With none, both are `first`.
    uint64_t ended;          // A time, or 0.
    bool is_released;        // By a kernel that came after it.
    _Atomic(struct wj_releases *) releases;
    TAILQ_ENTRY(wj_ordered_kernel) link;
} wj_ordered_kernel;

// When an access happened.
typedef struct {
    uint32_t group, wave, clock;
} wj_moment;

// Says in `renumbered` if the numbers ran out, and started again.
wj_ordered_kernel *wj_order_start(const wj_kernel_code *code, uint64_t entry, uint32_t waves,
                                  const wj_work *work, bool *renumbered);
void wj_order_end(wj_ordered_kernel *kernel);

// Whether a workgroup comes before a kernel by the order of streams alone.
bool wj_is_surely_before(const wj_ordered_kernel *own, uint32_t group);
// Workgroups with lower numbers come before all that runs now or will.
uint32_t wj_oldest_unsettled(void);

// The time, for a wave that acquires.
uint64_t wj_order_acquire(wj_ordered_kernel *own);

// Says that what the wave had done by then, and its workgroup before the last barrier, is released.
void wj_order_release(wj_ordered_kernel *own, wj_moment moment);

// Whether a wave of `own` that last acquired at `horizon` comes after an access. A store must have
// been waited for before its release. If not, this copies the access's kernel to `other`.
bool wj_order_holds(const wj_ordered_kernel *own, uint64_t horizon, wj_moment access, bool is_store,
                    wj_ordered_kernel *other);
