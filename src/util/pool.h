// The process's worker threads. They take turns at tasks, and look for new work between turns, so
// there is no poller thread to compete with them. One lock guards the pool, and every queue and
// dispatch too: tasks drop it while they work.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

typedef struct wj_task {
    // Takes one turn, and returns whether that achieved anything. It is entered and left with the
    // lock held. A task that wants another turn submits itself again. `*cache` starts as NULL,
    // and keeps what is put there for the thread's later turns. Callers that help share one.
    bool (*turn)(struct wj_task *task, void **cache);
    bool stalled; // Not worth waking a thread for.
    bool brief;   // Likely to be over sooner than a thread would wake.
    STAILQ_ENTRY(wj_task) link;
} wj_task;

// Somewhere that work appears without notice.
typedef struct wj_source {
    // Submits tasks for whatever is new, and returns whether anything was. The lock is held.
    bool (*poll)(struct wj_source *source);
    // Only notes when new work came, which was after `last_look`. See wj_pool_ring for `ringing`.
    void (*look)(struct wj_source *source, uint64_t ringing, uint64_t now, uint64_t last_look);
    bool works_elsewhere; // Work that it found is advancing outside the pool.
    LIST_ENTRY(wj_source) link;
} wj_source;

void wj_pool_lock(void);
void wj_pool_unlock(void);

// These need the lock.
void wj_pool_add_source(wj_source *source);
void wj_pool_remove_source(wj_source *source);
void wj_pool_submit(wj_task *task);
// Drops the lock until a task has taken a turn, or the next function is called.
void wj_pool_await_turn(void);
void wj_pool_end_waits(void);
// When a thread last came to wait for the work, by wj_pool_help or wj_pool_is_quiet.
uint64_t wj_pool_last_visit(void);

// These do not.
void wj_pool_set_threads(unsigned count);
unsigned wj_pool_threads(void);
unsigned wj_pool_thread_number(void); // Workers count from 0. Any other thread is like the first.
// Before a long nap, the pool calls `arm` to have new work end it. That returns false if it was
// already so, or cannot be.
void wj_pool_set_alarm(bool (*arm)(void));
// Whether a spinning thread leaves a core for the one that it waits for.
bool wj_pool_may_spin(void);
// Has the sources polled soon, and often for a while.
void wj_pool_nudge(void);
// Says that work has just come: to the source that goes by that name, or with 0 to any.
void wj_pool_ring(uint64_t ringing);
// Whether there is no work, or only work that waits. It says no sooner than wait for the lock.
// One thread at a time.
bool wj_pool_is_quiet(void);
// For a thread that is about to wait: it polls the sources itself, takes the turns of brief tasks,
// and calls workers for the rest.
void wj_pool_help(void);
void wj_pool_reset_after_fork(void);
