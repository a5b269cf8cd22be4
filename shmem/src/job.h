// The host memory that the PEs of a job share, how they come by it, and whether all still live.
//
// It is a memfd, which PE 0 hands out over an abstract socket, so a crash leaves no file behind.
// Each PE holds a record lock on one byte of it. Linux drops that lock when the process ends or
// execs, and a forked child does not inherit it.
#pragma once
#include "errors.h"
#include "settings.h"

#include <rocshmem/layout.h>

// How often a PE looks for dead ones.
enum { WJ_CHECK_MILLISECONDS = 100 };
// The start of each heap is kept for the barriers and exchanges that kernels make.
enum { WJ_HEAP_OVERHEAD = 128 << 10 };
_Static_assert(ROCSHMEMX_MAX_TEAMS * (sizeof(rocshmemx_barrier_t) +
                                      ROCSHMEMX_MAX_PES * sizeof(rocshmemx_landing_t)) <=
                   WJ_HEAP_OVERHEAD,
               "no room");

// What a PE brings to a collective call.
struct wj_offer {
    char call[64];
    char terms[128]; // The arguments that must be the same on all PEs, in words.
    bool failed;
};

struct wj_member {
    _Atomic bool joined;
    hipIpcMemHandle_t heap;
    _Atomic uint64_t used_slots;
    _Atomic uint32_t meetings[ROCSHMEMX_MAX_PES]; // With each PE, outside any team.
    struct wj_seat {
        _Atomic uint32_t arrivals;
        struct wj_offer offer;
    } seats[ROCSHMEMX_MAX_TEAMS];
};

struct wj_job {
    int n_pes;
    size_t heap_size;
    _Atomic bool breaking, broken;
    char reason[WJ_MESSAGE_SIZE];
    _Atomic bool exiting;
    _Atomic int exit_status;
    struct wj_member members[ROCSHMEMX_MAX_PES];
    _Atomic uint64_t abandoned_by[]; // For each granule of the heap, a bit for each PE.
};

extern struct wj_job *wj_job;

// Returns once all PEs have joined.
bool wj_job_join(const char *call, const struct wj_settings *settings);
void wj_job_leave(void);
// Why the job cannot go on, or NULL.
const char *wj_job_trouble(void);
// The same, after looking for dead PEs. It also obeys another PE's rocshmem_global_exit.
const char *wj_job_examine(void);
