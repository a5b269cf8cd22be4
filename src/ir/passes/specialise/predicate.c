#include "ir/passes/specialise/predicate.h"

#include "ir/lane_use.h"
#include "ir/passes/specialise/masks.h"
#include "util/util.h"

#include <stdlib.h>

enum { MAX_NODES = 320 }; // Of those that run in all lanes, for want of a range.

// The scalar registers that a branch writes, as they were before it, in pairs.
typedef struct {
    wj_value pairs[WJ_SCALAR_REGISTERS / 2];
} snapshot;

bool wj_skips_when_empty(wj_trace *t, bool *to_target) {
    wj_guesser *g = &t->r->g;
    wj_node test = *wj_ir_node(g->ir, t->exit_value);
    uint64_t zero;
    *to_target = test.imm == WJ_EQUAL;
    return test.op == WJ_OP_COMPARE && test.arg[0] == wj_rewrite_exec(t->r) &&
           wj_ir_is_constant(g->ir, test.arg[1], &zero) && !zero &&
           (test.imm == WJ_EQUAL || test.imm == (WJ_LESS | WJ_GREATER));
}

// Whether all that it does with no lane active is to write scalar registers.
// A scalar load is, once it has become direct.
static bool is_harmless(const wj_block *block) {
    uint8_t *uses = wj_lane_uses(block);
    bool harmless = true;
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_op op = block->nodes[i].op;
        bool masked = op == WJ_OP_SET_VECTOR || wj_op_accesses(op);
        harmless &= wj_op_kind_of(op) != WJ_KIND_EFFECT || op == WJ_OP_INSTRUCTION ||
                    op == WJ_OP_SET_SCALAR || (op == WJ_OP_LOAD && block->nodes[i].uniform) ||
                    (op == WJ_OP_PROBE && block->nodes[i].probe.is_idle) ||
                    (masked && !(uses[i] & WJ_EVERY_LANE));
    }
    free(uses);
    return harmless;
}

static void remember(wj_guesser *g, const wj_registers *writes, snapshot *before) {
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i += 2)
        if (wj_registers_any(writes, i, 2) && !before->pairs[i / 2])
            before->pairs[i / 2] = wj_ir_get_scalar(g->ir, i, 2);
}

static void restore_if(wj_guesser *g, wj_value skipped, const snapshot *before) {
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++) {
        // EXEC is empty either way, but in wave32 its high half is an ordinary register.
        if (!before->pairs[i / 2] || i - WJ_SREG_EXEC < g->sample->lanes / 32)
            continue;
        wj_value old = wj_ir_part(g->ir, before->pairs[i / 2], i % 2, 1);
        wj_value now = wj_ir_get_scalar(g->ir, i, 1);
        if (now != old)
            wj_ir_set_scalar(g->ir, i, wj_ir_select(g->ir, skipped, old, now));
    }
}

// The block at `place`, up to the join if that lies in it.
static wj_source source_before(const wj_trace *t, wj_place place, wj_place join) {
    wj_program program = t->r->g.sample->program;
    int64_t distance = join.offset - place.offset;
    uint32_t limit = distance > 0 ? (uint32_t)WJ_MIN(distance, INT32_MAX) : UINT32_MAX;
    return wj_source_of(program.lift(program.context, place, limit));
}

typedef struct {
    wj_trace *t;
    unsigned nodes;
    snapshot *outer[WJ_MAX_TRACE];
    unsigned depth;
} walk;

static bool may_fault(wj_builder *ir, unsigned first) {
    for (unsigned i = first; i < wj_ir_node_count(ir); i++) {
        const wj_node *node = wj_ir_node(ir, (wj_value)i);
        if (node->op == WJ_OP_LOAD && node->uniform && !(node->access.flags & WJ_ACCESS_DIRECT))
            return true;
    }
    return false;
}

static bool add_block(walk *w, wj_place place, const wj_source *source) {
    wj_trace *t = w->t;
    wj_guesser *g = &t->r->g;
    wj_value exec = wj_rewrite_exec(t->r);
    w->nodes += wj_mask_has_range(g, g->bound) ? 0 : source->ir.node_count;
    if (!wj_trace_has_room(t, place, source) || w->nodes > MAX_NODES || wj_trace_covers(t, place) ||
        !is_harmless(&source->ir) || !wj_mask_within(g, exec, g->bound))
        return false;
    for (unsigned i = 0; i < w->depth; i++)
        remember(g, &source->scalar_writes, w->outer[i]);
    if (exec != g->bound && wj_mask_within(g, g->bound, exec))
        wj_ir_set_scalar(g->ir, WJ_SREG_EXEC, exec = g->bound);
    wj_run_under(g, exec);
    unsigned first = wj_ir_node_count(g->ir);
    wj_trace_add(t, place, &source->ir);
    return !may_fault(g->ir, first);
}

// Whether all the waves that have entered go the same way.
static bool guess_way(wj_trace *t, bool *to_target) {
    wj_guesser *g = &t->r->g;
    bool may_guess =
        wj_uses(g, WJ_PASS_SPECULATION) || wj_ir_is_constant(g->ir, t->exit_value, NULL);
    if (!may_guess || !wj_pin(g, t->exit_value))
        return false;
    *to_target = wj_sample_of(g, t->exit_value);
    return true;
}

static bool touches_memory(const wj_block *block) {
    for (const wj_node *node = block->nodes + 1; node < block->nodes + block->node_count; node++)
        if (node->op != WJ_OP_PROBE && wj_footprint_of(node).reads | wj_footprint_of(node).writes)
            return true;
    return false;
}

static uint64_t position_of(const wj_trace *t, wj_place place) {
    const wj_sample *sample = t->r->g.sample;
    return sample->position_of(sample->program.context, place.offset);
}

// Whether waves from there touch no memory before they end, or come to a barrier or to a position.
static bool is_quiet_after(const wj_trace *t, wj_place start, uint64_t limit) {
    enum { MOST_BLOCKS = 12 };
    wj_program program = t->r->g.sample->program;
    wj_place places[MOST_BLOCKS + 2] = {start};
    for (unsigned next = 0, count = 1; next < count; next++) {
        const wj_block *block = &program.source_at(program.context, places[next])->ir;
        wj_exit_kind kind = block->exit.kind;
        if (count > MOST_BLOCKS || touches_memory(block) ||
            (kind > WJ_EXIT_BRANCH && kind != WJ_EXIT_BARRIER && kind != WJ_EXIT_END))
            return false;
        for (unsigned side = 0; side < 2 && kind <= WJ_EXIT_BRANCH; side++) {
            bool is_new = wj_successor(block, places[next].offset, side, &places[count]) &&
                          position_of(t, places[count]) < limit;
            for (unsigned i = 0; i < count; i++)
                is_new &= !wj_same_place(places[i], places[count]);
            count += is_new;
        }
    }
    return true;
}

// By the schedule, waves that have skipped to the join run before a later block. That block may
// go first only where no access could tell.
static bool may_run_first(const wj_trace *t, const wj_block *block, wj_place place, wj_place join) {
    return t->r->g.sample->scope == WJ_SCOPE_WAVE || position_of(t, place) < position_of(t, join) ||
           is_quiet_after(t, join, touches_memory(block) ? UINT64_MAX : position_of(t, place));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as branches nest.
static bool add_branch(walk *w, wj_place place, wj_place join) {
    wj_guesser *g = &w->t->r->g;
    wj_value outer = g->bound, bound = g->bound = wj_rewrite_exec(w->t->r);
    snapshot before = {0};
    bool fits = w->depth < WJ_MAX_TRACE && wj_mask_within(g, bound, g->exec);
    if (fits)
        w->outer[w->depth++] = &before;
    while (fits && place.offset != join.offset) {
        wj_source source = source_before(w->t, place, join);
        wj_exit_kind kind = source.ir.exit.kind;
        bool to_target = true;
        fits = kind <= WJ_EXIT_BRANCH && source.ir.exit.mode == join.mode &&
               may_run_first(w->t, &source.ir, place, join) && add_block(w, place, &source);
        bool nests = fits && kind == WJ_EXIT_BRANCH && wj_skips_when_empty(w->t, &to_target);
        if (fits && kind == WJ_EXIT_BRANCH && !nests)
            fits = guess_way(w->t, &to_target);
        wj_place inner;
        wj_successor(&source.ir, place.offset, !to_target, &inner);
        wj_successor(&source.ir, place.offset, to_target, &place);
        wj_block_free(&source.ir);
        if (nests)
            fits = add_branch(w, inner, place);
    }
    g->bound = outer;
    if (!fits || !wj_mask_within(g, wj_rewrite_exec(w->t->r), bound))
        return false;
    w->depth--;
    restore_if(g, wj_test_k(g, bound, WJ_EQUAL, 0), &before);
    return true;
}

bool wj_predicate(wj_trace *t, wj_place start, wj_place join) {
    return add_branch(&(walk){.t = t}, start, join);
}
