// A topological sort. A depth-first search finds the edges that go round loops, and those are left
// out. In their place, each exit of a loop waits for the ends of all its rounds.
#include "backend/order/block_order.h"

#include "util/util.h"

#include <stdlib.h>

typedef struct {
    unsigned *at, count;
} list;

typedef struct {
    list before;      // The blocks that lead to it, other than round a loop.
    list latches;     // Those that do so round a loop.
    list after;       // Those that wait for it.
    unsigned waits;   // For how many that have not been placed.
    unsigned in_loop; // One more than the head of the last loop that it was found in.
    uint8_t next_edge, forward_edges; // The second has a bit for each.
    bool is_visited, is_open, is_placed;
} vertex;

static void add(list *to, unsigned number) {
    to->at = wj_reallocate(to->at, to->count + 1, sizeof *to->at);
    to->at[to->count++] = number;
}

static void put_after(vertex *all, unsigned later, unsigned earlier) {
    add(&all[earlier].after, later);
    all[later].waits++;
}

static void classify_edges(const wj_outline *function, vertex *all, unsigned *stack) {
    stack[0] = function->entry;
    for (unsigned depth = 1; depth;) {
        unsigned from = stack[depth - 1], edge = all[from].next_edge++;
        all[from].is_visited = true;
        all[from].is_open = edge < function->blocks[from].next_count;
        if (!all[from].is_open) {
            depth--;
            continue;
        }
        unsigned to = function->blocks[from].next[edge];
        add(all[to].is_open ? &all[to].latches : &all[to].before, from);
        if (all[to].is_open)
            continue;
        all[from].forward_edges |= 1U << edge;
        put_after(all, to, from);
        if (!all[to].is_visited)
            stack[depth++] = to;
    }
}

static void add_member(vertex *all, list *members, unsigned head, unsigned number) {
    if (all[number].in_loop != head + 1)
        members->at[members->count++] = number;
    all[number].in_loop = head + 1;
}

static void hold_exits(const wj_outline *function, vertex *all, unsigned head, list members) {
    const list *latches = &all[head].latches;
    add_member(all, &members, head, head);
    for (unsigned i = 0; i < members.count; i++) {
        const vertex *member = &all[members.at[i]];
        for (unsigned k = 0; k < member->latches.count; k++)
            add_member(all, &members, head, member->latches.at[k]);
        for (unsigned k = 0; i && k < member->before.count; k++)
            add_member(all, &members, head, member->before.at[k]);
    }
    for (unsigned i = 0; i < members.count; i++) {
        const wj_outline_block *block = &function->blocks[members.at[i]];
        for (unsigned edge = 0; edge < block->next_count; edge++) {
            bool leaves = all[members.at[i]].forward_edges >> edge & 1 &&
                          all[block->next[edge]].in_loop != head + 1;
            for (unsigned k = 0; leaves && k < latches->count; k++)
                put_after(all, block->next[edge], latches->at[k]);
        }
    }
}

// A loop with two entries may leave no block ready. The lowest is then taken.
static unsigned choose(const vertex *all, unsigned count, unsigned lowest_ready) {
    for (unsigned i = lowest_ready; i < count; i++)
        if (!all[i].is_placed && !all[i].waits)
            return i;
    unsigned lowest = 0;
    while (all[lowest].is_placed)
        lowest++;
    return lowest;
}

unsigned *wj_sort_outline(const wj_outline *function) {
    unsigned count = function->count, *sorted = wj_allocate(count, sizeof *sorted);
    vertex *all = wj_allocate(count, sizeof *all);
    classify_edges(function, all, sorted);
    for (unsigned head = 0; head < count; head++)
        if (all[head].latches.count)
            hold_exits(function, all, head, (list){sorted, 0});
    for (unsigned i = 0, lowest_ready = 0; i < count; i++) {
        sorted[i] = lowest_ready = choose(all, count, lowest_ready);
        vertex *chosen = &all[sorted[i]];
        chosen->is_placed = true;
        for (unsigned k = 0; k < chosen->after.count; k++)
            if (!--all[chosen->after.at[k]].waits)
                lowest_ready = WJ_MIN(lowest_ready, chosen->after.at[k]);
    }
    for (unsigned i = 0; i < count; i++) {
        free(all[i].before.at);
        free(all[i].latches.at);
        free(all[i].after.at);
    }
    free(all);
    return sorted;
}
