// Sleeping and spinning, within one process.
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WJ_MICROSECOND UINT64_C(1000)
#define WJ_MILLISECOND UINT64_C(1000000)
#define WJ_SECOND UINT64_C(1000000000)
#define WJ_FOREVER UINT64_MAX

// Sleeps while `word` holds `seen`, for `nanoseconds` at most. It may return early.
static inline void wj_futex_wait(atomic_uint *word, unsigned seen, uint64_t nanoseconds) {
    struct timespec limit = {(time_t)(nanoseconds / WJ_SECOND), (long)(nanoseconds % WJ_SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, nanoseconds == WJ_FOREVER ? NULL : &limit);
}

static inline void wj_futex_wake(atomic_uint *word, unsigned threads) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads);
}

// One short step of a spin, which leaves the core to its other hardware thread.
static inline void wj_relax(void) {
    for (int i = 0; i < 4; i++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        atomic_signal_fence(memory_order_seq_cst);
#endif
    }
}
