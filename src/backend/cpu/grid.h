// Hands out a kernel's workgroups in order, in chunks.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Consecutive workgroups.
typedef struct wj_chunk {
    uint64_t first;
    uint64_t end;
    struct wj_chunk *next;
} wj_chunk;

typedef struct {
    uint64_t workgroups;
    uint64_t smallest_share;  // Fewer would take less time than handing them out does.
    wj_chunk *returned;       // Taken but never started, lowest first.
    atomic_bool has_returned; // The same, for those without the pool's lock.

    // Every worker writes this, so it has a cache line to itself.
    char padding[56];
    _Atomic uint64_t next_workgroup; // The first that no chunk has held.
    char more_padding[56];
} wj_grid;

// Takes up to `size` workgroups that no chunk has held, or none at the end of the grid.
wj_chunk wj_grid_take_fresh(wj_grid *grid, uint64_t size);

// The rest need the pool's lock. This takes the lowest returned workgroup, if there is one.
wj_chunk wj_grid_take(wj_grid *grid, uint64_t size);
void wj_grid_give_back(wj_grid *grid, wj_chunk unstarted);
bool wj_grid_has_unstarted(const wj_grid *grid);
uint64_t wj_grid_count_unstarted(const wj_grid *grid);
void wj_grid_drop_returned(wj_grid *grid);
