// Chooses which waves of a workgroup run next. docs/schedule.md states the model.
#pragma once

#include "backend/cpu/launch/execute.h"
#include "backend/cpu/launch/workgroup.h"

enum { WJ_SLICE = 131072 }; // Instructions, over all waves.

typedef struct {
    wj_execution run;
    int32_t left;
    uint64_t next_workgroups;
} wj_slice;

wj_run_status wj_run_slice(wj_workgroup *group, wj_slice *slice);
