// One running kernel: which of its workgroups are resident, and when more become so. All of this
// needs the pool's lock. docs/scheduling.md gives the policy.
#pragma once

#include "check/records.h"
#include "gpu/packet.h"
#include "gpu/queue.h"

typedef struct wj_dispatch {
    wj_queue *queue;
    wj_launch launch;
    wj_kernel *kernel;
    uint64_t start;
    void (*finish)(const struct wj_dispatch *dispatch);

    uint64_t workgroups;
    struct wj_claim *returned; // Claimed but never started, lowest first.
    atomic_bool has_returned;  // The same, for those without the lock.
    atomic_bool interacts;     // Its workgroups have been seen to wait.

    // A seat holds one resident workgroup at a time.
    uint32_t seats;
    uint32_t usual_seats, most_seats;
    LIST_HEAD(, wj_seat) seat_list;
    bool expected_short;
    uint64_t round; // Ends when a seat makes progress, or seats are added.
    uint32_t stalled_in_round;
    uint64_t time_without_finishing;
    uint64_t time;

    bool supervised;
    wj_span_record *span;
    unsigned censuses; // Those that it has answered, or that came before it.
    unsigned running;  // Seats that are taking a turn.

    // For the queue's use.
    wj_packet *slot;
    TAILQ_ENTRY(wj_dispatch) link;

    // Every worker writes this, so it has a cache line to itself.
    char padding[56];
    _Atomic uint64_t unclaimed; // The first such workgroup.
    char more_padding[56];
} wj_dispatch;

// Hands a launch to the pool, which calls `finish` when it is done or its queue has stopped, and
// then frees it. It gives NULL for one that fails the queue, or that must be tried again later.
wj_dispatch *wj_dispatch_start(wj_queue *queue, const wj_launch *launch,
                               void (*finish)(const wj_dispatch *dispatch));

bool wj_dispatch_has_unclaimed(const wj_dispatch *dispatch);
