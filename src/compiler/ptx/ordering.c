#include "compiler/ptx/ordering.h"

#include "compiler/ptx/site.h"
#include "util/util.h"

#include <stdlib.h>

// Sets of memory have a bit for each origin of pointers, and the last for LDS.
#define LDS (UINT64_C(1) << 63)
#define ANY_GLOBAL (LDS - 1)

typedef struct {
    uint64_t reads, writes;
} touches;

// What some wave may not have done yet, and what this one has since its last fence.
typedef struct {
    touches pending;
    bool is_unfenced, is_released;
} history;

typedef struct {
    uint64_t position;
    uint32_t index;
} placed;

typedef struct {
    unsigned rank;       // In the program's order.
    unsigned first_back; // The least rank that it leads back to, or else the next.
    touches apart;       // What it touches, if waves may run it apart.
    bool meets_apart, ends_round;
    history at_start;
} block_facts;

typedef struct {
    const wj_kernel_ir *kernel;
    const wj_kernel_traits *traits;
    const wj_ptx_request *request;
    placed *order;
    block_facts *facts;
    wj_precaution **plan;
} planner;

static touches join(touches a, touches b) {
    return (touches){a.reads | b.reads, a.writes | b.writes};
}

static touches touched_by(const planner *p, uint32_t index, unsigned value) {
    const wj_kernel_block *block = &p->kernel->blocks[index];
    const wj_node *node = &block->ir.nodes[value];
    const wj_traits *traits = p->traits->by_block[index];
    if (!wj_op_accesses(node->op) || traits[block->first_dword[value]].parameter)
        return (touches){0};
    uint64_t origins = wj_ptx_origins_of(block, traits, node);
    uint64_t global = p->request->has_aliases || !origins || origins & LDS ? ANY_GLOBAL : origins;
    const uint64_t by_space[] = {[WJ_SPACE_GLOBAL] = global,
                                 [WJ_SPACE_FLAT] = global | LDS,
                                 [WJ_SPACE_LDS] = LDS,
                                 [WJ_SPACE_SCRATCH] = 0,
                                 [WJ_SPACE_BUFFER] = global};
    uint64_t memory = by_space[wj_ptx_space_of(p->request, block, traits, node)];
    return node->op == WJ_OP_LOAD ? (touches){.reads = memory} : (touches){.writes = memory};
}

static bool is_apart(const planner *p, uint32_t index) {
    return p->traits->control[index] & WJ_DIFFERS;
}

static bool meet_before(const planner *p, history *past, touches next) {
    bool meets = wj_ptx_waves(p->request) > 1 &&
                 (past->pending.reads & next.writes || past->pending.writes & next.reads);
    if (meets)
        past->pending = (touches){0};
    return meets;
}

static wj_precaution step(const planner *p, uint32_t index, unsigned value, history *past) {
    const wj_node *node = &p->kernel->blocks[index].ir.nodes[value];
    if (node->op == WJ_OP_FENCE && node->fence.scope >= WJ_AT_AGENT) {
        past->is_unfenced &= node->fence.is_wait;
        past->is_released = node->fence.is_wait && (past->is_released || past->is_unfenced);
    }
    touches touched = touched_by(p, index, value);
    wj_precaution first = {meet_before(p, past, touched),
                           touched.writes & ANY_GLOBAL && past->is_released};
    past->is_released &= !first.releases;
    past->is_unfenced |= ((touched.reads | touched.writes) & ANY_GLOBAL) != 0;
    past->pending = join(past->pending, touched);
    return first;
}

// What the blocks touch that waves are about to run apart.
static touches touched_ahead(const planner *p, uint32_t index) {
    const wj_edges *next = &p->kernel->blocks[index].successors;
    touches touched = {0};
    for (uint32_t edge = 0; edge < next->count; edge++)
        for (uint32_t i = next->blocks[edge]; i < p->kernel->block_count && is_apart(p, i); i++)
            touched = join(touched, p->facts[i].apart);
    return touched;
}

// What other waves may yet touch on their way from one block to a later one, round loops and
// through functions.
static touches touched_between(const planner *p, uint32_t from, uint32_t to) {
    unsigned first = p->facts[from].rank, lowest = first + 1;
    touches touched = {0};
    for (unsigned rank = p->facts[to].rank; rank-- > WJ_MIN(first, lowest);) {
        const block_facts *each = &p->facts[p->order[rank].index];
        if (each->first_back <= rank)
            lowest = WJ_MIN(lowest, each->first_back);
        if (rank >= lowest)
            touched = join(touched, each->apart);
    }
    return touched;
}

static history visit(const planner *p, uint32_t index) {
    const wj_block *ir = &p->kernel->blocks[index].ir;
    block_facts *facts = &p->facts[index];
    history past = facts->at_start;
    facts->meets_apart = false;
    for (unsigned value = 1; value < ir->node_count; value++) {
        p->plan[index][value] = step(p, index, value, &past);
        facts->meets_apart |= p->plan[index][value].meeting && is_apart(p, index);
    }
    if (ir->exit.kind == WJ_EXIT_BARRIER) // Another wave may have released what it stored.
        past = (history){.is_unfenced = true, .is_released = true};
    if (facts->ends_round)
        past.pending = (touches){0};
    p->plan[index][0].meeting =
        facts->ends_round ||
        (!is_apart(p, index) && meet_before(p, &past, touched_ahead(p, index)));
    return past;
}

static bool add_history(history *to, history more) {
    history old = *to;
    *to = (history){join(old.pending, more.pending), old.is_unfenced || more.is_unfenced,
                    old.is_released || more.is_released};
    return to->pending.reads != old.pending.reads || to->pending.writes != old.pending.writes ||
           to->is_unfenced != old.is_unfenced || to->is_released != old.is_released;
}

static void place_precautions(const planner *p) {
    const wj_kernel_ir *kernel = p->kernel;
    for (uint32_t i = 1; i < kernel->block_count; i++) {
        const wj_edges *before = &kernel->blocks[i].predecessors;
        touches *pending = &p->facts[i].at_start.pending;
        *pending = (touches){0};
        for (uint32_t edge = 0; edge < before->count; edge++)
            *pending = join(*pending, touched_between(p, before->blocks[edge], i));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < kernel->block_count; i++) {
            const wj_edges *next = &kernel->blocks[i].successors;
            history past = kernel->blocks[i].predecessors.count ? visit(p, i) : (history){0};
            for (uint32_t edge = 0; edge < next->count; edge++)
                changed |= add_history(&p->facts[next->blocks[edge]].at_start, past);
        }
    }
}

// A wave that has skipped a meeting must not go back to an earlier one, where its turn would come
// before that of the waves that it has left behind. Says whether any could.
static bool end_rounds(const planner *p) {
    unsigned past_meeting = 0;
    bool found = false;
    for (unsigned rank = 0; rank < p->kernel->block_count; rank++) {
        block_facts *each = &p->facts[p->order[rank].index];
        past_meeting = each->meets_apart ? rank + 1 : past_meeting;
        each->ends_round = each->first_back < past_meeting;
        found |= each->ends_round;
    }
    return found;
}

static int by_position(const void *left, const void *right) {
    const placed *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void survey(const planner *p, const wj_ptx_code *code) {
    const wj_kernel_block *blocks = p->kernel->blocks;
    uint32_t count = p->kernel->block_count;
    for (uint32_t i = 0; i < count; i++)
        p->order[i] = (placed){code->position_of(code->context, blocks[i].place.offset), i};
    qsort(p->order, count, sizeof *p->order, by_position);
    for (unsigned rank = 0; rank < count; rank++)
        p->facts[p->order[rank].index].rank = rank;
    for (uint32_t i = 0; i < count; i++) {
        block_facts *facts = &p->facts[i];
        facts->first_back = facts->rank + 1;
        for (uint32_t edge = 0; edge < blocks[i].successors.count; edge++)
            facts->first_back =
                WJ_MIN(facts->first_back, p->facts[blocks[i].successors.blocks[edge]].rank);
        for (unsigned value = 1; value < blocks[i].ir.node_count && is_apart(p, i); value++)
            facts->apart = join(facts->apart, touched_by(p, i, value));
    }
}

// Returns how many there are.
static unsigned number_meetings(const planner *p) {
    unsigned count = 0;
    for (const placed *each = p->order; each < p->order + p->kernel->block_count; each++) {
        unsigned nodes = p->kernel->blocks[each->index].ir.node_count;
        for (unsigned value = 1; value <= nodes; value++)
            if (p->plan[each->index][value % nodes].meeting)
                p->plan[each->index][value % nodes].meeting = ++count;
    }
    return count;
}

wj_ordering wj_plan_ordering(const wj_kernel_ir *kernel, const wj_kernel_traits *traits,
                             const wj_ptx_request *request, const wj_ptx_code *code) {
    uint32_t count = kernel->block_count;
    planner p = {.kernel = kernel,
                 .traits = traits,
                 .request = request,
                 .order = wj_allocate(count, sizeof(placed)),
                 .facts = wj_allocate(count, sizeof(block_facts)),
                 .plan = (wj_precaution **)wj_allocate(count, sizeof(wj_precaution *))};
    for (uint32_t i = 0; i < count; i++)
        p.plan[i] = wj_allocate(kernel->blocks[i].ir.node_count, sizeof(wj_precaution));
    survey(&p, code);
    place_precautions(&p);
    bool may_part = traits->may_wait;
    if (end_rounds(&p)) {
        may_part = true;
        place_precautions(&p);
    }
    for (uint32_t i = 0; i < count; i++)
        may_part |= p.facts[i].meets_apart ||
                    (kernel->blocks[i].ir.exit.kind == WJ_EXIT_BARRIER && is_apart(&p, i));
    wj_ordering made = {p.plan, number_meetings(&p) && may_part};
    free(p.order);
    free(p.facts);
    return made;
}

void wj_ordering_free(wj_ordering *ordering, const wj_kernel_ir *kernel) {
    for (uint32_t i = 0; i < kernel->block_count; i++)
        free(ordering->by_block[i]);
    free((void *)ordering->by_block);
}
