#include "ir/kernel/control_flow.h"

#include "util/util.h"

#include <stdlib.h>

typedef struct {
    wj_kernel_ir *kernel;
    wj_program program;
    wj_jumps jumps;
    wj_kernel_size most;
    bool overflows;
} finder;

static uint32_t block_for(finder *f, wj_place place) {
    wj_kernel_ir *kernel = f->kernel;
    const wj_kernel_block *known = wj_kernel_block_at(kernel, place);
    if (known)
        return (uint32_t)(known - kernel->blocks);
    f->overflows |= kernel->block_count == f->most.blocks;
    if (f->overflows)
        return 0;
    kernel->blocks[kernel->block_count] = (wj_kernel_block){.place = place};
    return kernel->block_count++;
}

static void add_edge(wj_edges *edges, uint32_t block) {
    edges->blocks = wj_reallocate(edges->blocks, edges->count + 1, sizeof *edges->blocks);
    edges->blocks[edges->count++] = block;
}

static void find_successors(finder *f, wj_kernel_block *block) {
    wj_place next;
    block->successors.count = 0;
    for (unsigned side = 0; side < 2; side++)
        if (wj_successor(&block->ir, block->place.offset, side, &next))
            add_edge(&block->successors, block_for(f, next));
    for (unsigned i = 0; i < f->jumps.count && block->ir.exit.kind == WJ_EXIT_INDIRECT; i++)
        if (f->jumps.list[i].from == block->place.offset + block->ir.bytes)
            add_edge(&block->successors, block_for(f, f->jumps.list[i].to));
}

// How far into a block the first of its instructions lies that another starts at, or else 0.
static uint32_t find_cut(const wj_kernel_ir *kernel, const wj_kernel_block *block) {
    uint32_t cut = 0;
    for (unsigned i = 1; i < kernel->block_count; i++) {
        int64_t distance = kernel->blocks[i].place.offset - block->place.offset;
        if (distance > 0 && distance < (cut ? cut : block->ir.bytes))
            cut = (uint32_t)distance;
    }
    return cut;
}

// Says whether the block has changed. One that is entered within an instruction never settles, and
// so overflows.
static bool lift(finder *f, wj_kernel_block *block) {
    uint32_t cut = block->ir.nodes ? find_cut(f->kernel, block) : 0;
    if (block->ir.nodes && !cut)
        return false;
    if (block->owns_ir)
        wj_block_free(&block->ir);
    block->owns_ir = cut;
    block->ir = cut ? f->program.lift(f->program.context, block->place, cut)
                    : f->program.source_at(f->program.context, block->place)->ir;
    f->overflows |= cut && block->ir.bytes != cut;
    find_successors(f, block);
    return true;
}

static void lift_all(finder *f) {
    wj_kernel_ir *kernel = f->kernel;
    for (bool changed = true; changed && !f->overflows;) {
        changed = false;
        unsigned bytes = 0;
        for (unsigned i = 1; i < kernel->block_count && !f->overflows; i++) {
            changed |= lift(f, &kernel->blocks[i]);
            bytes += kernel->blocks[i].ir.bytes;
            f->overflows |= bytes > f->most.bytes;
        }
    }
}

typedef struct {
    const wj_kernel_block *blocks;
    bool *is_visited;
    uint32_t *postorder, count;
} search;

// NOLINTNEXTLINE(misc-no-recursion): at most once for each block.
static void visit(search *s, uint32_t index) {
    const wj_edges *next = &s->blocks[index].successors;
    s->is_visited[index] = true;
    for (unsigned i = next->count; i-- > 0;)
        if (!s->is_visited[next->blocks[i]])
            visit(s, next->blocks[i]);
    s->postorder[s->count++] = index;
}

// A block that is never reached any more goes last, and keeps no edges.
static void sort_blocks(wj_kernel_ir *kernel) {
    search s = {kernel->blocks, wj_allocate(kernel->block_count, sizeof(bool)),
                wj_allocate(kernel->block_count, sizeof(uint32_t)), 0};
    visit(&s, 0);
    uint32_t *number = wj_allocate(kernel->block_count, sizeof *number), unreached = s.count;
    for (unsigned i = 0; i < kernel->block_count; i++)
        if (!s.is_visited[i])
            number[i] = unreached++;
    for (unsigned i = 0; i < s.count; i++)
        number[s.postorder[i]] = s.count - 1 - i;
    wj_kernel_block *sorted = wj_allocate(kernel->block_count, sizeof *sorted);
    for (unsigned i = 0; i < kernel->block_count; i++)
        sorted[number[i]] = kernel->blocks[i];
    for (unsigned i = 0; i < kernel->block_count; i++) {
        wj_edges *next = &sorted[i].successors;
        next->count = i < s.count ? next->count : 0;
        for (unsigned edge = 0; edge < next->count; edge++) {
            next->blocks[edge] = number[next->blocks[edge]];
            add_edge(&sorted[next->blocks[edge]].predecessors, i);
            if (next->blocks[edge] <= i) // In this order, only a loop leads back.
                sorted[next->blocks[edge]].loop_end = i + 1;
        }
    }
    free(number);
    free(s.is_visited);
    free(s.postorder);
    free(kernel->blocks);
    kernel->blocks = sorted;
}

bool wj_find_control_flow(wj_kernel_ir *kernel, wj_program program, uint32_t mode, wj_jumps jumps,
                          wj_kernel_size most) {
    *kernel = (wj_kernel_ir){.blocks = wj_allocate(most.blocks, sizeof *kernel->blocks),
                             .block_count = 1};
    finder f = {kernel, program, jumps, most, false};
    add_edge(&kernel->blocks[0].successors, block_for(&f, (wj_place){0, mode}));
    lift_all(&f);
    if (!f.overflows)
        sort_blocks(kernel);
    return !f.overflows;
}
