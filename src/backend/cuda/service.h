// The card's thread. It starts jobs, answers their letters and sees them end, so it must never wait
// for a kernel, or for the pool's lock. Any thread may call these.
#pragma once

#include "backend/cuda/job.h"

// The thread frees it.
void wj_card_submit(wj_job *job);
void wj_card_load(wj_module *module);
// Stops the kernels that still run, which then never end. Nothing may be submitted afterwards.
void wj_card_end_service(void);
