#include "backend/cpu/grid.h"

#include "util/pool.h"
#include "util/util.h"

#include <stdlib.h>

static uint64_t count_fresh(const wj_grid *grid) {
    uint64_t next = atomic_load_explicit(&grid->next_workgroup, memory_order_relaxed);
    return next < grid->workgroups ? grid->workgroups - next : 0;
}

// Chunks shrink towards the end, so that the threads finish together.
wj_chunk wj_grid_take_fresh(wj_grid *grid, uint64_t size) {
    uint64_t share = count_fresh(grid) / (2 * (uint64_t)wj_pool_threads());
    size = WJ_MAX(WJ_MIN(size, WJ_MAX(share, grid->smallest_share)), 1);
    uint64_t first = atomic_fetch_add_explicit(&grid->next_workgroup, size, memory_order_relaxed);
    return (wj_chunk){.first = WJ_MIN(first, grid->workgroups),
                      .end = WJ_MIN(first + size, grid->workgroups)};
}

wj_chunk wj_grid_take(wj_grid *grid, uint64_t size) {
    wj_chunk *lowest = grid->returned;
    if (!lowest)
        return wj_grid_take_fresh(grid, size);
    wj_chunk taken = {.first = lowest->first, .end = lowest->first + 1};
    if (++lowest->first == lowest->end) {
        grid->returned = lowest->next;
        grid->has_returned = lowest->next != NULL;
        free(lowest);
    }
    return taken;
}

void wj_grid_give_back(wj_grid *grid, wj_chunk unstarted) {
    wj_chunk **place = &grid->returned;
    while (*place && (*place)->first < unstarted.first)
        place = &(*place)->next;
    unstarted.next = *place;
    *place = wj_allocate(1, sizeof unstarted);
    **place = unstarted;
    grid->has_returned = true;
}

bool wj_grid_has_unstarted(const wj_grid *grid) {
    return grid->returned || count_fresh(grid);
}

uint64_t wj_grid_count_unstarted(const wj_grid *grid) {
    uint64_t count = count_fresh(grid);
    for (const wj_chunk *returned = grid->returned; returned; returned = returned->next)
        count += returned->end - returned->first;
    return count;
}

void wj_grid_drop_returned(wj_grid *grid) {
    while (grid->returned) {
        wj_chunk *dropped = grid->returned;
        grid->returned = dropped->next;
        free(dropped);
    }
}
