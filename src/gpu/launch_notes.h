// Tells the runs that have --require-kernels when the program launches one of its own.
#pragma once

#include "gpu/queue.h"

// It needs the pool's lock.
void wj_note_launch(const wj_queue *queue, const wj_launch *launch);
