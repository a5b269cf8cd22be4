#include "backend/order/program_order.h"

#include "backend/order/block_order.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_POSITIONS (UINT64_C(1) << 60)
// Once this much has been ordered, further functions are not.
enum { MOST_BLOCKS = 20000, MOST_FUNCTIONS = 256 };

// Addresses whose positions rise with them. A segment ends where the next starts.
typedef struct {
    uint64_t start, position;
} segment;

struct wj_program_order {
    unsigned count;
    segment segments[]; // By address, from 0. One more starts at the last address.
};

typedef struct {
    uint64_t start, end, position;
} placed_block;

typedef struct {
    placed_block *blocks;
    unsigned count;
} layout;

static void place_function(layout *all, const wj_outline *function, uint64_t position) {
    unsigned *sorted = wj_sort_outline(function);
    all->blocks = wj_reallocate(all->blocks, all->count + function->count, sizeof *all->blocks);
    for (unsigned i = 0; i < function->count; i++) {
        const wj_outline_block *block = &function->blocks[sorted[i]];
        all->blocks[all->count++] = (placed_block){block->start, block->end, position};
        position += block->end - block->start;
    }
    free(sorted);
}

static layout place_functions(const wj_kernel_code *kernel, uint64_t entry) {
    uint64_t entries[MOST_FUNCTIONS] = {entry};
    layout all = {0};
    for (unsigned next = 0, count = 1; next < count && all.count < MOST_BLOCKS; next++) {
        wj_outline function = wj_outline_function(kernel, entries[next]);
        place_function(&all, &function, next ? function.blocks[0].start : KERNEL_POSITIONS);
        for (unsigned i = 0; i < function.callee_count && count < MOST_FUNCTIONS; i++) {
            unsigned known = 0;
            while (known < count && entries[known] != function.callees[i])
                known++;
            entries[known] = function.callees[i];
            count += known == count;
        }
        wj_outline_free(&function);
    }
    return all;
}

// Of code that the kernel shares with a function, the kernel's position counts.
static int by_address(const void *left, const void *right) {
    const placed_block *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->position < b->position) - (a->position > b->position);
}

static void add_segment(wj_program_order *order, uint64_t start, uint64_t position) {
    segment *next = &order->segments[order->count];
    if (!order->count || next[-1].position + (start - next[-1].start) != position)
        order->segments[order->count++] = (segment){start, position};
}

wj_program_order *wj_find_program_order(const wj_kernel_code *kernel, uint64_t entry) {
    layout all = place_functions(kernel, entry);
    qsort(all.blocks, all.count, sizeof *all.blocks, by_address);
    wj_program_order *order =
        wj_allocate(1, sizeof *order + (2 * (size_t)all.count + 2) * sizeof(segment));
    uint64_t done = 0;
    for (const placed_block *block = all.blocks; block < all.blocks + all.count; block++) {
        if (block->start < done)
            continue;
        if (block->start > done)
            add_segment(order, done, done);
        add_segment(order, block->start, block->position);
        done = block->end;
    }
    add_segment(order, done, done);
    order->segments[order->count].start = UINT64_MAX;
    free(all.blocks);
    return wj_reallocate(order, 1, sizeof *order + (order->count + 1) * sizeof(segment));
}

static const segment *segment_at(const wj_program_order *order, uint64_t pc) {
    const segment *low = order->segments;
    for (unsigned count = order->count; count > 1; count -= count / 2)
        low += low[count / 2].start <= pc ? count / 2 : 0;
    return low;
}

static uint64_t position_in(const segment *in, uint64_t pc) {
    return in->position + (pc - in->start);
}

uint64_t wj_position_of(const wj_program_order *order, uint64_t pc) {
    return position_in(segment_at(order, pc), pc);
}

wj_interval wj_positions_of(const wj_program_order *order, wj_interval addresses) {
    wj_interval found = {UINT64_MAX, 0};
    for (const segment *in = segment_at(order, addresses.floor); in->start < addresses.limit;
         in++) {
        found.floor = WJ_MIN(found.floor, position_in(in, WJ_MAX(in->start, addresses.floor)));
        found.limit = WJ_MAX(found.limit, position_in(in, WJ_MIN(in[1].start, addresses.limit)));
    }
    return found;
}

wj_interval wj_interval_before(const wj_program_order *order, uint64_t pc, uint64_t position) {
    const segment *low = segment_at(order, pc), *high = low;
    while (low > order->segments && position_in(low - 1, low->start) <= position)
        low--;
    while (high + 1 < order->segments + order->count &&
           position_in(high, high[1].start) <= position && high[1].position < position)
        high++;
    uint64_t room = WJ_MIN(high[1].start - high->start, position - high->position);
    return (wj_interval){low->start, high->start + room};
}
