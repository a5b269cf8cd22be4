#include "ir/passes/specialise/predicate.h"

#include "ir/lane_use.h"
#include "ir/passes/specialise/masks.h"
#include "util/util.h"

#include <stdlib.h>

enum { MAX_NODES = 320 };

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
static bool is_harmless(const wj_block *block) {
    uint8_t *uses = wj_lane_uses(block);
    bool harmless = true;
    for (unsigned i = 1; i < block->node_count; i++) {
        wj_op op = block->nodes[i].op;
        bool masked = op == WJ_OP_SET_VECTOR || wj_op_accesses(op);
        harmless &= wj_op_kind_of(op) != WJ_KIND_EFFECT || op == WJ_OP_INSTRUCTION ||
                    op == WJ_OP_SET_SCALAR ||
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
    wj_id last_id;
    snapshot *outer[WJ_MAX_TRACE];
    unsigned depth;
} walk;

static bool add_block(walk *w, wj_place place, const wj_source *source, wj_value bound) {
    wj_trace *t = w->t;
    wj_value exec = wj_rewrite_exec(t->r);
    if (!wj_trace_has_room(t, place, source) ||
        t->r->next_id + source->ir.node_count > w->last_id || wj_trace_covers(t, place) ||
        !is_harmless(&source->ir) || !wj_mask_within(&t->r->g, exec, bound))
        return false;
    for (unsigned i = 0; i < w->depth; i++)
        remember(&t->r->g, &source->scalar_writes, w->outer[i]);
    wj_run_under(&t->r->g, exec);
    wj_trace_add(t, place, &source->ir);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as branches nest.
static bool add_branch(walk *w, wj_place place, wj_place join) {
    wj_guesser *g = &w->t->r->g;
    wj_value bound = wj_rewrite_exec(w->t->r);
    snapshot before = {0};
    bool fits = w->depth < WJ_MAX_TRACE && wj_mask_within(g, bound, g->exec);
    if (fits)
        w->outer[w->depth++] = &before;
    while (fits && place.offset != join.offset) {
        wj_source source = source_before(w->t, place, join);
        wj_exit_kind kind = source.ir.exit.kind;
        bool to_target = true;
        fits = kind <= WJ_EXIT_BRANCH && source.ir.exit.mode == join.mode &&
               add_block(w, place, &source, bound) &&
               (kind == WJ_EXIT_JUMP || wj_skips_when_empty(w->t, &to_target));
        wj_place inner;
        wj_successor(&source.ir, place.offset, !to_target, &inner);
        wj_successor(&source.ir, place.offset, to_target, &place);
        wj_block_free(&source.ir);
        if (fits && kind == WJ_EXIT_BRANCH)
            fits = add_branch(w, inner, place);
    }
    if (!fits || !wj_mask_within(g, wj_rewrite_exec(w->t->r), bound))
        return false;
    w->depth--;
    restore_if(g, wj_test_k(g, bound, WJ_EQUAL, 0), &before);
    return true;
}

bool wj_predicate(wj_trace *t, wj_place start, wj_place join) {
    walk w = {.t = t, .last_id = t->r->next_id + MAX_NODES};
    return add_branch(&w, start, join);
}
