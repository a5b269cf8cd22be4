#include "backend/cpu/grid.h"

#include "util/pool.h"
#include "util/util.h"

#include <stdlib.h>

void wj_grid_start(wj_grid *grid, uint64_t workgroups, unsigned parts) {
    *grid = (wj_grid){.workgroups = workgroups, .is_in_order = parts == 1, .part_count = parts};
    grid->parts =
        wj_allocate_aligned(_Alignof(wj_grid_part), parts * sizeof *grid->parts, "a grid");
    for (unsigned i = 0; i < parts; i++)
        grid->parts[i] = (wj_grid_part){(unsigned __int128)workgroups * i / parts,
                                        (unsigned __int128)workgroups * (i + 1) / parts};
}

static uint64_t count_fresh_in(const wj_grid_part *part) {
    uint64_t next = atomic_load_explicit(&part->next, memory_order_relaxed);
    return next < part->end ? part->end - next : 0;
}

static uint64_t count_fresh(const wj_grid *grid) {
    uint64_t count = 0;
    for (unsigned i = 0; i < grid->part_count; i++)
        count += count_fresh_in(&grid->parts[i]);
    return count;
}

// Chunks shrink towards the end, so that the threads finish together.
wj_chunk wj_grid_take_fresh(wj_grid *grid, uint64_t size) {
    bool is_in_order = grid->is_in_order;
    unsigned own = is_in_order ? 0 : wj_pool_thread_number();
    uint64_t takers = is_in_order ? wj_pool_threads() : 2;
    for (unsigned i = 0; i < grid->part_count; i++) {
        wj_grid_part *part = &grid->parts[(own + i) % grid->part_count];
        uint64_t fresh = count_fresh_in(part);
        uint64_t count =
            WJ_MAX(WJ_MIN(size, WJ_MAX(fresh / (2 * takers), grid->smallest_share)), 1);
        uint64_t first =
            fresh ? atomic_fetch_add_explicit(&part->next, count, memory_order_relaxed) : part->end;
        if (first < part->end)
            return (wj_chunk){.first = first, .end = WJ_MIN(first + count, part->end)};
    }
    return (wj_chunk){0};
}

static bool has_fresh_below(const wj_grid *grid, uint64_t workgroup) {
    for (unsigned i = 0; i < grid->part_count && grid->parts[i].end <= workgroup; i++)
        if (count_fresh_in(&grid->parts[i]))
            return true;
    return false;
}

wj_chunk wj_grid_take(wj_grid *grid, uint64_t size) {
    wj_chunk *lowest = grid->returned;
    if (!lowest || has_fresh_below(grid, lowest->first))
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

void wj_grid_end(wj_grid *grid) {
    free(grid->parts);
    grid->part_count = 0;
    while (grid->returned) {
        wj_chunk *dropped = grid->returned;
        grid->returned = dropped->next;
        free(dropped);
    }
}
