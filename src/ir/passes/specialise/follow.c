#include "ir/passes/specialise/follow.h"

#include "ir/passes/specialise/masks.h"
#include "ir/passes/specialise/predicate.h"
#include "util/util.h"

enum {
    MAX_MASKED_NODES = 240, // A longer block gains from a unit that skips inactive strips.
    JUMPS_IN_A_ROW = 4,
};

static const wj_source *source_at(const wj_trace *t, wj_place place) {
    wj_program program = t->r->g.sample->program;
    return program.source_at(program.context, place);
}

static bool only_jumps(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (block->nodes[i].op != WJ_OP_INSTRUCTION)
            return false;
    return block->exit.kind == WJ_EXIT_JUMP;
}

static wj_place past_jumps(const wj_trace *t, wj_place place) {
    for (unsigned i = 0; i < JUMPS_IN_A_ROW && place.offset; i++) {
        const wj_block *block = &source_at(t, place)->ir;
        if (!only_jumps(block) || !wj_trace_may_reach(t, place, block))
            break;
        wj_trace_reach(t, place, block);
        wj_successor(block, place.offset, true, &place);
    }
    return place;
}

static bool loads_scalars(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (block->nodes[i].op == WJ_OP_LOAD && block->nodes[i].uniform)
            return true;
    return false;
}

static bool may_guess_way(const wj_guesser *g, wj_value way) {
    return wj_uses(g, WJ_PASS_SPECULATION) || wj_ir_is_constant(g->ir, way, NULL);
}

static bool seems_unchanged(wj_guesser *g, wj_value exec) {
    return wj_uses(g, WJ_PASS_SPECULATION) && wj_is_known(g, exec) &&
           wj_sample_of(g, exec) == wj_sample_of(g, g->exec);
}

// Guards what the way to a block depends on, if the unit can take it.
static bool can_take(wj_trace *t, wj_place place, wj_value way) {
    wj_guesser *g = &t->r->g;
    const wj_source *source = source_at(t, place);
    // In a unit of their own they are known, and so are the addresses that come from them.
    if (t->r->translations.written & 1U << WJ_SPACE_GLOBAL && loads_scalars(&source->ir))
        return false;
    // A loop gets a unit of its own, which a copy of its first round would only add to.
    if (g->sample->proved && wj_starts_inner_loop(g->sample->proved, place) &&
        !wj_trace_may_unroll(t))
        return false;
    if (!wj_trace_has_room(t, place, source) || !may_guess_way(g, way))
        return false;
    wj_value exec = wj_rewrite_exec(t->r);
    bool same = wj_masks_equal(g, exec, g->exec);
    if (!same && source->has_vectors) {
        same = seems_unchanged(g, exec);
        if (same)
            way = wj_apply(g, WJ_OP_AND, way, wj_ir_compare(g->ir, exec, WJ_EQUAL, g->exec));
        else if ((source->ir.node_count > MAX_MASKED_NODES && !wj_mask_has_range(g, exec)) ||
                 !wj_mask_within(g, exec, g->exec))
            return false;
    }
    if (!wj_require(g, way))
        return false;
    if (same && exec != g->exec)
        wj_ir_set_scalar(g->ir, WJ_SREG_EXEC, g->exec);
    if (same || source->has_vectors)
        wj_run_under(g, same ? g->exec : exec);
    return true;
}

static bool follow_address(wj_trace *t, wj_place *next) {
    wj_guesser *g = &t->r->g;
    wj_value mode = wj_ir_get_scalar(g->ir, WJ_SREG_MODE, 1);
    if (!wj_is_known(g, t->exit_value) || !wj_is_known(g, mode))
        return false;
    *next = (wj_place){(int64_t)(wj_sample_of(g, t->exit_value) - g->sample->pc),
                       (uint32_t)wj_sample_of(g, mode)};
    if (next->offset > INT32_MAX / 2 || next->offset < INT32_MIN / 2 || wj_trace_covers(t, *next))
        return false;
    wj_value same = wj_ir_compare(g->ir, t->exit_value, WJ_EQUAL, wj_ir_pc(g->ir, next->offset));
    return can_take(t, *next,
                    wj_apply(g, WJ_OP_AND, same, wj_test_k(g, mode, WJ_EQUAL, next->mode)));
}

static bool is_refused(const wj_refusals *refusals, int64_t offset) {
    for (unsigned i = 0; i < refusals->count; i++)
        if (refusals->offsets[i] == offset)
            return true;
    return refusals->count == WJ_COUNT(refusals->offsets);
}

static bool worth_predicating(wj_trace *t, int64_t offset, wj_place start, wj_place join) {
    wj_guesser *g = &t->r->g;
    wj_value exec = wj_rewrite_exec(t->r);
    bool seems_empty =
        wj_uses(g, WJ_PASS_SPECULATION) && wj_is_known(g, exec) && !wj_sample_of(g, exec);
    return wj_uses(g, WJ_PASS_PREDICATION) && !seems_empty && !seems_unchanged(g, exec) &&
           !is_refused(t->refusals, offset) &&
           (source_at(t, start)->ir.node_count <= 2 * MAX_MASKED_NODES ||
            wj_mask_has_range(g, exec)) &&
           start.mode == join.mode;
}

static bool follow_branch(wj_trace *t, const wj_block *block, int64_t offset, wj_place *next) {
    wj_guesser *g = &t->r->g;
    wj_value taken = block->exit.kind == WJ_EXIT_BRANCH
                         ? t->exit_value
                         : wj_ir_bool(g->ir, block->exit.kind == WJ_EXIT_JUMP);
    wj_value ways[2] = {wj_ir_not(g->ir, taken), taken};
    wj_place places[2];
    for (unsigned side = 2; side-- > 0;) {
        if (!wj_successor(block, offset, side, &places[side]))
            continue;
        wj_place end = past_jumps(t, places[side]);
        if (end.offset == 0 && end.mode == g->sample->mode)
            t->repeats = ways[side];
        if (wj_trace_covers(t, end))
            return false;
    }
    bool side;
    if (block->exit.kind == WJ_EXIT_BRANCH && wj_skips_when_empty(t, &side) &&
        worth_predicating(t, offset, places[!side], places[side])) {
        *next = places[side];
        t->spoiled = !wj_predicate(t, places[!side], *next) || wj_trace_covers(t, *next) ||
                     !can_take(t, *next, wj_ir_bool(g->ir, true));
        if (t->spoiled && !t->has_loop)
            t->refusals->offsets[t->refusals->count++] = offset;
        return !t->spoiled;
    }
    if (!wj_is_known(g, taken))
        return false;
    side = wj_sample_of(g, taken);
    *next = places[side];
    return can_take(t, *next, ways[side]);
}

wj_trace wj_follow(wj_rewriter *r, wj_unit *unit, wj_refusals *refusals) {
    wj_trace t = {.r = r, .unit = unit, .refusals = refusals};
    wj_place place = {0, r->g.sample->mode};
    const wj_sample *sample = r->g.sample;
    *unit = (wj_unit){.full = r->g.full, .scope = sample->scope, .waves = sample->waves};
    // Waves that are in step pass a barrier with nothing to do.
    wj_exit_kind last_kind = sample->passes_barriers ? WJ_EXIT_BARRIER : WJ_EXIT_BRANCH;
    for (bool goes_on = true; goes_on;) {
        const wj_block *ir = &source_at(&t, place)->ir;
        wj_trace_add(&t, place, ir);
        goes_on = ir->exit.kind == WJ_EXIT_INDIRECT
                      ? follow_address(&t, &place)
                      : ir->exit.kind <= last_kind && follow_branch(&t, ir, place.offset, &place);
    }
    if (t.has_loop && (t.spoiled || unit->exit_kind != WJ_EXIT_END))
        t.spoiled = refusals->loops = true;
    wj_rewrite_exec(r);
    wj_run_under(&r->g, r->g.exec);
    unit->instructions = r->instructions;
    unit->loops = t.repeats && !sample->id_rows && sample->scope != WJ_SCOPE_COHORT &&
                  wj_uses(&r->g, WJ_PASS_LOOPS);
    unit->may_go_by_lane = unit->loops && wj_uses(&r->g, WJ_PASS_LANE_LOOPS);
    return t;
}
