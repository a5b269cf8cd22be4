// Hands out a kernel's workgroups in chunks.
//
// The grid may be in parts, one for each thread, which helps with the others when its own is done.
// Successive kernels then find their data in the cache of the core that last used it, and threads
// share neither a counter nor the cache lines at the edges of neighbouring tiles.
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
    _Alignas(64) _Atomic uint64_t next; // The first that no chunk has held.
    uint64_t end;
} wj_grid_part;

typedef struct {
    uint64_t workgroups;
    uint64_t smallest_share;  // Fewer would take less time than handing them out does.
    wj_chunk *returned;       // Taken but never started, lowest first.
    atomic_bool has_returned; // The same, for those without the pool's lock.
    atomic_bool is_in_order;  // The lowest go first, whichever thread asks.
    unsigned part_count;
    wj_grid_part *parts;
} wj_grid;

void wj_grid_start(wj_grid *grid, uint64_t workgroups, unsigned parts);
void wj_grid_end(wj_grid *grid);

// Takes up to `size` workgroups that no chunk has held, or none at the end of the grid.
wj_chunk wj_grid_take_fresh(wj_grid *grid, uint64_t size);

// The rest need the pool's lock. This takes a returned workgroup, unless a fresh one is lower.
wj_chunk wj_grid_take(wj_grid *grid, uint64_t size);
void wj_grid_give_back(wj_grid *grid, wj_chunk unstarted);
bool wj_grid_has_unstarted(const wj_grid *grid);
uint64_t wj_grid_count_unstarted(const wj_grid *grid);
