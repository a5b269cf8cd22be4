// Joins the checkers to the engine. None of it runs for a kernel that is not watched.
#pragma once

#include "backend/cpu/watch/state.h"

// Decides what to watch in a launch.
void wj_watch_launch(wj_kernel *kernel, uint64_t entry);

// And then what its variables need, in any run.
void wj_watch_variables(wj_kernel *kernel);

// For a kernel under the race check.
void wj_watch_end(wj_kernel *kernel);

// `plain` with the checkers' handlers in front, or only those that WJ_LIGHT_WATCHES need.
const wj_handler *wj_watching_handlers(const wj_handler *plain, bool is_light);

// These are for attended kernels. A workgroup's watch is made when it is NULL, and used again.
void wj_watch_slice(wj_group_watch **watch, struct wj_runner_watch **runner,
                    const wj_kernel *kernel);
void wj_watch_workgroup(wj_group_watch *watch, const wj_kernel *kernel, uint64_t index,
                        const uint8_t *lds);
void wj_watch_wave(wj_group_watch *watch, wj_wave *wave);
// A barrier opens for the `waiting` waves. `ended` ones have gone, now or earlier.
void wj_watch_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended);
// The same when all the waves are at one place, so that there is nothing to compare.
void wj_pass_barrier(wj_group_watch *watch, const wj_kernel *kernel);
void wj_group_watch_free(wj_group_watch *watch);
