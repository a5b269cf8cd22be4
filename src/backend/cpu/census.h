// Collects where the waves of a running kernel stand, when it times out or the user asks.
#pragma once

#include "backend/cpu/engine/engine.h"

typedef struct wj_census wj_census;

wj_census *wj_census_begin(void);
void wj_census_add(wj_census *census, const wj_workgroup *workgroup);

// Reports it, and frees it. `waiting` workgroups have not started.
void wj_census_report(wj_census *census, const wj_kernel *kernel, bool timed_out, uint64_t elapsed,
                      uint64_t waiting);
