// Joins the checkers to the engine. None of it runs for a kernel that is not watched.
#pragma once

#include "backend/cpu/watch/state.h"

// Decides what to watch in a launch.
void wj_watch_launch(wj_kernel *kernel, uint64_t entry);

// `plain` with the checkers' handlers in front.
const wj_handler *wj_watching_handlers(const wj_handler *plain);

// These are for attended kernels. A workgroup's watch is made when it is NULL, and used again.
void wj_watch_slice(wj_group_watch **watch, struct wj_runner_watch **runner,
                    const wj_kernel *kernel);
void wj_watch_workgroup(wj_group_watch *watch, const wj_kernel *kernel, uint64_t index,
                        const uint8_t *lds);
void wj_watch_wave(wj_group_watch *watch, wj_wave *wave);
// A barrier opens for the `waiting` waves. `ended` ones have gone, now or earlier.
void wj_watch_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended);
void wj_group_watch_free(wj_group_watch *watch);
