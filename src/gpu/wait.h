// Lets a thread of the program sleep until a GPU changes a signal, without holding a core.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t signal;  // Its address.
    uint64_t timeout; // In nanoseconds; UINT64_MAX for none.
    bool urgent;      // The thread has probably just submitted what it waits for.
    bool (*is_over)(void *context);
    void *context;
} wj_wait;

// Returns once `is_over` has said so, or the time is up. It asks at least once. A change made by a
// queue of this process is seen at once, and any other after a delay that grows with the wait.
void wj_wait_for_signal(const wj_wait *wait);

// Says that the signal which holds `address`, if any does, has changed.
void wj_wake_waiters(uint64_t address);
void wj_wake_all_waiters(void);

// For a forked child.
void wj_forget_waiters(void);
