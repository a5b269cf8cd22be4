// Writes a queue's waves to its save area, where a debugger reads and changes them, and takes them
// back. Both need the pool's lock, and the waves must stand still from the one to the other.
#pragma once

#include "gpu/queue.h"

// Returns false, after a message, if the area is not there or is too small.
bool wj_save_context(wj_queue *queue);
void wj_restore_context(wj_queue *queue);
