#include "compiler/ptx/ordering.h"

#include "compiler/ptx/site.h"
#include "util/util.h"

#include <stdlib.h>

// What may have happened since the last barrier, and since the last fence.
enum {
    READS_MEMORY = 1,
    READS_LDS = 2,
    WRITES_SHIFT = 2,
    READS = READS_MEMORY | READS_LDS,
    WRITES = READS << WRITES_SHIFT,
    IS_UNFENCED = 16,
    IS_RELEASED = 32,
};

typedef struct {
    const wj_kernel_ir *kernel;
    const wj_kernel_traits *traits;
    const wj_ptx_request *request;
    bool keeps_step;
    uint8_t **plan;
} planner;

static unsigned touches(const planner *p, uint32_t index, unsigned value) {
    static const uint8_t by_space[] = {[WJ_SPACE_GLOBAL] = READS_MEMORY,
                                       [WJ_SPACE_FLAT] = READS,
                                       [WJ_SPACE_LDS] = READS_LDS,
                                       [WJ_SPACE_SCRATCH] = 0,
                                       [WJ_SPACE_BUFFER] = READS_MEMORY};
    const wj_kernel_block *block = &p->kernel->blocks[index];
    const wj_node *node = &block->ir.nodes[value];
    const wj_traits *traits = p->traits->by_block[index];
    if (!wj_op_accesses(node->op) || traits[block->first_dword[value]].parameter)
        return 0;
    unsigned spaces = by_space[wj_ptx_space_of(p->request, block, traits, node)];
    return node->op == WJ_OP_LOAD ? spaces : spaces << WRITES_SHIFT;
}

static bool is_in_step(const planner *p, uint32_t index) {
    return p->keeps_step && !(p->traits->control[index] & WJ_DIFFERS);
}

static unsigned meet_before(unsigned *state, unsigned touched) {
    unsigned conflicting = (touched & READS) << WRITES_SHIFT | (touched & WRITES) >> WRITES_SHIFT;
    if (!(*state & conflicting))
        return 0;
    *state &= ~(READS | WRITES);
    return WJ_MEETS_FIRST;
}

static unsigned step(const planner *p, uint32_t index, unsigned value, unsigned *state) {
    const wj_node *node = &p->kernel->blocks[index].ir.nodes[value];
    if (node->op == WJ_OP_FENCE && node->fence.scope >= WJ_AT_AGENT) {
        if (!node->fence.is_wait)
            *state &= ~(IS_UNFENCED | IS_RELEASED);
        else if (*state & IS_UNFENCED)
            *state |= IS_RELEASED;
    }
    unsigned touched = touches(p, index, value);
    unsigned actions = is_in_step(p, index) ? meet_before(state, touched) : 0;
    if (touched & READS_MEMORY << WRITES_SHIFT && *state & IS_RELEASED) {
        actions |= WJ_RELEASES_FIRST;
        *state &= ~IS_RELEASED;
    }
    *state |= touched | (touched & (READS_MEMORY | READS_MEMORY << WRITES_SHIFT) ? IS_UNFENCED : 0);
    return actions;
}

// What the blocks touch that waves are about to run apart.
static unsigned touched_ahead(const planner *p, uint32_t index) {
    const wj_edges *next = &p->kernel->blocks[index].successors;
    unsigned touched = 0;
    for (uint32_t edge = 0; edge < next->count; edge++)
        for (uint32_t i = next->blocks[edge]; i < p->kernel->block_count && !is_in_step(p, i); i++)
            for (unsigned value = 1; value < p->kernel->blocks[i].ir.node_count; value++)
                touched |= touches(p, i, value);
    return touched;
}

static unsigned visit(const planner *p, uint32_t index, unsigned state) {
    const wj_block *ir = &p->kernel->blocks[index].ir;
    for (unsigned value = 1; value < ir->node_count; value++)
        p->plan[index][value] = (uint8_t)step(p, index, value, &state);
    if (ir->exit.kind == WJ_EXIT_BARRIER) // Another wave may have released what it stored.
        state = IS_UNFENCED | IS_RELEASED;
    p->plan[index][0] =
        is_in_step(p, index) ? (uint8_t)meet_before(&state, touched_ahead(p, index)) : 0;
    return state;
}

uint8_t **wj_plan_ordering(const wj_kernel_ir *kernel, const wj_kernel_traits *traits,
                           const wj_ptx_request *request) {
    planner p = {kernel, traits, request, wj_ptx_waves(request) > 1 && !traits->may_wait,
                 (uint8_t **)wj_allocate(kernel->block_count, sizeof(uint8_t *))};
    for (uint32_t i = 0; i < kernel->block_count; i++) {
        p.plan[i] = wj_allocate(kernel->blocks[i].ir.node_count, 1);
        if (kernel->blocks[i].ir.exit.kind == WJ_EXIT_BARRIER && traits->control[i] & WJ_DIFFERS)
            p.keeps_step = false;
    }
    uint8_t *at_start = wj_allocate(kernel->block_count, 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < kernel->block_count; i++) {
            const wj_edges *next = &kernel->blocks[i].successors;
            unsigned state = kernel->blocks[i].predecessors.count ? visit(&p, i, at_start[i]) : 0;
            for (uint32_t edge = 0; edge < next->count; edge++) {
                changed |= (state & ~at_start[next->blocks[edge]]) != 0;
                at_start[next->blocks[edge]] |= state;
            }
        }
    }
    free(at_start);
    return p.plan;
}
