// ROCr's threads work on while the process takes ROCm apart. Its event thread runs HIP's callbacks,
// whose objects exit() destroys, and hsa_shut_down frees what its IPC thread is still clearing. A
// real GPU leaves them cores on which to win those races. Here the thread that takes things apart
// waits until they are asleep.
#pragma once

#include "driver/events.h"

// Runs `run` as a thread of ROCr's.
void *wj_run_runtime_thread(void *(*run)(void *), void *argument);

bool wj_is_runtime_thread(void);

// Says that the calling thread waits for events. From then on it is asleep only in such a wait.
void wj_note_event_thread(void);

// Before each exit handler: waits for the GPUs to finish, and then for ROCr's threads to sleep.
void wj_settle_for_exit(wj_events *events);
// While the runtime shuts down: waits for the threads that it has told to end.
void wj_settle_for_shutdown(wj_events *events);

void wj_forget_runtime_threads(void);
