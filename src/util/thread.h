// Starts wavejit's threads, and looks at others. The program's signal handlers must run on its own
// threads, outside the emulator.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WJ_BLOCK_ALL,
    WJ_BLOCK_ASYNCHRONOUS, // A fault of the thread's own still reaches a handler.
} wj_blocking;

// Sets the calling thread's mask.
void wj_block_signals(wj_blocking blocking, sigset_t *previous);

// Like pthread_create, but the thread has those signals blocked from its first instruction. Its
// name, of up to 7 characters, follows WJ_THREAD_PREFIX.
int wj_start_thread(pthread_t *thread, const char *name, wj_blocking blocking, void *(*run)(void *),
                    void *argument);

// Whether a thread of this process is running, is ready to, or is briefly held up in the kernel.
bool wj_thread_wants_a_core(pid_t id);
