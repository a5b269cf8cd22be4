// The program may unmap or protect its memory at any moment, also while a GPU is using it. The
// emulator's access then raises SIGSEGV or SIGBUS, from which this recovers.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void (*work)(void *context);
    // Runs in the signal handler, and says whether the byte is one that `work` took for GPU memory.
    bool (*explains)(void *context, uintptr_t host, bool write);
    void *context;
} wj_attempt;

// Returns false if such a fault cut the work short.
bool wj_attempt_run(const wj_attempt *attempt);

// For the handler of those signals. It returns only if the signal is not an attempt's.
void wj_attempt_recover(const siginfo_t *signal, const ucontext_t *interrupted);
