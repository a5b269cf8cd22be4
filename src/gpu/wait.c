#include "gpu/wait.h"

#include "util/futex.h"
#include "util/pool.h"
#include "util/util.h"

#include <limits.h>

// Long enough for a small kernel to finish, so that neither side makes a system call.
#define SPIN_TIME (30 * WJ_MICROSECOND)
#define SHORTEST_NAP WJ_MILLISECOND
#define LONGEST_NAP (16 * WJ_MILLISECOND)
#define NAP_FRACTION 8
#define SIGNAL_BYTES 64

// Signals share these by address. A collision only costs a needless look.
typedef struct {
    atomic_uint changes;
    atomic_uint sleepers;
} bucket;

static bucket buckets[64];

static bucket *bucket_of(uint64_t address) {
    return &buckets[address / SIGNAL_BYTES * UINT64_C(0x9e3779b97f4a7c15) >> 58];
}

static void sleep_until_over(const wj_wait *wait, uint64_t start) {
    bucket *shared = bucket_of(wait->signal);
    shared->sleepers++;
    atomic_thread_fence(memory_order_seq_cst);
    for (;;) {
        unsigned changes = shared->changes;
        uint64_t elapsed = wj_now() - start;
        if (wait->is_over(wait->context) || elapsed >= wait->timeout)
            break;
        uint64_t nap = WJ_MIN(WJ_MAX(elapsed / NAP_FRACTION, SHORTEST_NAP), LONGEST_NAP);
        wj_futex_wait(&shared->changes, changes, WJ_MIN(nap, wait->timeout - elapsed));
    }
    shared->sleepers--;
}

void wj_wait_for_signal(const wj_wait *wait) {
    if (wait->is_over(wait->context))
        return;
    uint64_t start = wj_now();
    if (wait->urgent) {
        wj_pool_help();
        if (wait->is_over(wait->context))
            return;
        wj_pool_nudge();
        uint64_t spin_time = wj_pool_may_spin() ? WJ_MIN(SPIN_TIME, wait->timeout) : 0;
        while (wj_now() - start < spin_time) {
            wj_relax();
            if (wait->is_over(wait->context))
                return;
        }
    }
    sleep_until_over(wait, start);
}

static void wake(bucket *shared) {
    if (shared->sleepers) {
        shared->changes++;
        wj_futex_wake(&shared->changes, INT_MAX);
    }
}

void wj_wake_waiters(uint64_t address) {
    atomic_thread_fence(memory_order_seq_cst);
    wake(bucket_of(address));
}

void wj_wake_all_waiters(void) {
    atomic_thread_fence(memory_order_seq_cst);
    for (size_t i = 0; i < WJ_COUNT(buckets); i++)
        wake(&buckets[i]);
}

void wj_forget_waiters(void) {
    for (size_t i = 0; i < WJ_COUNT(buckets); i++)
        buckets[i].sleepers = 0;
}
