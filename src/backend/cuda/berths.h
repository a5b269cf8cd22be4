// Starts jobs on the card, and sees them end. Each has a berth: a stream, and a record for its
// kernel. Only the card's thread uses this, in a context.
#pragma once

#include "backend/cuda/mailbox.h"

// The job's berth must be free.
void wj_berth_start(wj_job *job, bool is_observed);

// If its kernel has ended, this lets go of all that the job held.
bool wj_berth_finish(wj_job *job);
