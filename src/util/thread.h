// The program's signal handlers must run on its own threads, outside the emulator.
#pragma once

#include <pthread.h>
#include <signal.h>

typedef enum {
    WJ_BLOCK_ALL,
    WJ_BLOCK_ASYNCHRONOUS, // A fault of the thread's own still reaches a handler.
} wj_blocking;

// Sets the calling thread's mask.
void wj_block_signals(wj_blocking blocking, sigset_t *previous);

// Like pthread_create, but the thread has those signals blocked from its first instruction.
int wj_start_thread(pthread_t *thread, wj_blocking blocking, void *(*run)(void *), void *argument);
