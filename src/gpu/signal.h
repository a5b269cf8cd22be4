// HSA signals, as a queue's firmware sees them. A signal that is not mapped fails the queue.
#pragma once

#include "gpu/queue.h"

bool wj_signal_load(wj_queue *queue, uint64_t signal, int64_t *value);

// Returns false when there is no such signal.
bool wj_signal_store(wj_queue *queue, uint64_t signal, int64_t value);

// Marks the end of a packet that began at `start`, a value of wj_now(). Signal 0 means none.
void wj_signal_complete(wj_queue *queue, uint64_t signal, uint64_t start);
