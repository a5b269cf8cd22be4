// Leaves out workgroups that would only store zeros where there are zeros, as in a fill of fresh
// memory, so that the host need not find pages for them.
#pragma once

#include "backend/cpu/launch/schedule.h"

// Sets a new kernel's `rehearses`. It needs the pool's lock.
void wj_plan_rehearsals(wj_kernel *kernel);

// For a workgroup that has not started. Gives WJ_RUN_DONE if it need not, WJ_RUN_BUSY if the slice
// was too short to tell, and WJ_RUN_FAULT if it has to run.
wj_run_status wj_rehearse(wj_workgroup *group, wj_slice *slice);
