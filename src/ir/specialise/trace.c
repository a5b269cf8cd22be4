// Chooses the blocks of a unit, by following the sample.
#include "base/util.h"
#include "ir/lane_use.h"
#include "ir/prune.h"
#include "ir/specialise/loop.h"

#include <stdlib.h>

// A unit takes no further block that would bring it past these, which bounds its compile time.
enum { MAX_BYTES = 3200, MAX_NODES = 9000, JUMPS_IN_A_ROW = 4 };

typedef struct {
    wj_rewriter *r;
    wj_unit *unit;
    const wj_source *sources[WJ_MAX_TRACE];
    unsigned bytes;
    unsigned last_with_vectors;
    wj_value exit_value;
    wj_value repeats;
} trace;

static const wj_source *source_at(const trace *t, wj_place place) {
    wj_program program = t->r->g.sample->program;
    return program.source_at(program.context, place);
}

static bool only_jumps(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (block->nodes[i].op != WJ_OP_INSTRUCTION)
            return false;
    return block->exit.kind == WJ_EXIT_JUMP;
}

static wj_place past_jumps(const trace *t, wj_place place) {
    for (unsigned i = 0; i < JUMPS_IN_A_ROW && place.offset; i++) {
        const wj_block *block = &source_at(t, place)->ir;
        if (!only_jumps(block))
            break;
        wj_successor(block, place.offset, true, &place);
    }
    return place;
}

static bool is_in_trace(const trace *t, wj_place place) {
    for (unsigned i = 0; i < t->unit->block_count; i++)
        if ((uint64_t)(place.offset - t->unit->blocks[i].offset) < t->sources[i]->ir.bytes)
            return true;
    return false;
}

static bool loads_scalars(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++)
        if (block->nodes[i].op == WJ_OP_LOAD && block->nodes[i].uniform)
            return true;
    return false;
}

// Guards what the way to a block depends on, if the unit can take it.
static bool can_take(trace *t, wj_place place, wj_value way) {
    wj_guesser *g = &t->r->g;
    const wj_source *source = source_at(t, place);
    if (t->unit->block_count == WJ_MAX_TRACE || t->bytes + source->ir.bytes > MAX_BYTES ||
        t->r->next_id + source->ir.node_count > MAX_NODES || g->indexed)
        return false;
    // In a unit of their own they are known, and so are the addresses that come from them.
    if (t->r->translations.written & 1U << WJ_SPACE_GLOBAL && loads_scalars(&source->ir))
        return false;
    wj_value exec = wj_rewrite_exec(t->r);
    if (source->has_vectors && exec != g->exec)
        way = wj_apply(g, WJ_OP_AND, way, wj_ir_compare(g->ir, exec, WJ_EQUAL, g->exec));
    if ((g->level >= WJ_GUESS_SHAPES && !wj_ir_is_constant(g->ir, way, NULL)) ||
        !wj_require(g, way))
        return false;
    if (source->has_vectors) {
        wj_ir_assume_scalar(g->ir, WJ_SREG_EXEC, g->exec);
        t->last_with_vectors = t->unit->block_count;
    }
    return true;
}

static bool follow_address(trace *t, wj_place *next) {
    wj_guesser *g = &t->r->g;
    wj_value mode = wj_ir_get_scalar(g->ir, WJ_SREG_MODE, 1);
    if (!wj_is_known(g, t->exit_value) || !wj_is_known(g, mode))
        return false;
    *next = (wj_place){(int64_t)(wj_sample_of(g, t->exit_value) - g->sample->pc),
                       (uint32_t)wj_sample_of(g, mode)};
    if (next->offset > INT32_MAX / 2 || next->offset < INT32_MIN / 2 || is_in_trace(t, *next))
        return false;
    wj_value same = wj_ir_compare(g->ir, t->exit_value, WJ_EQUAL, wj_ir_pc(g->ir, next->offset));
    return can_take(t, *next,
                    wj_apply(g, WJ_OP_AND, same, wj_test_k(g, mode, WJ_EQUAL, next->mode)));
}

static bool follow_branch(trace *t, const wj_block *block, int64_t offset, wj_place *next) {
    wj_guesser *g = &t->r->g;
    wj_value taken = block->exit.kind == WJ_EXIT_JUMP ? wj_ir_bool(g->ir, true) : t->exit_value;
    wj_value ways[2] = {wj_ir_not(g->ir, taken), taken};
    wj_place places[2];
    for (unsigned side = 2; side-- > 0;) {
        if (!wj_successor(block, offset, side, &places[side]))
            continue;
        wj_place end = past_jumps(t, places[side]);
        if (end.offset == 0 && end.mode == g->sample->mode)
            t->repeats = ways[side];
        if (is_in_trace(t, end))
            return false;
    }
    if (!wj_is_known(g, taken))
        return false;
    bool side = wj_sample_of(g, taken);
    *next = places[side];
    return can_take(t, *next, ways[side]);
}

static trace follow(wj_rewriter *r, wj_unit *unit) {
    trace t = {.r = r, .unit = unit};
    wj_place place = {0, r->g.sample->mode};
    *unit = (wj_unit){.full = r->g.full};
    for (bool goes_on = true; goes_on;) {
        const wj_source *source = source_at(&t, place);
        t.sources[unit->block_count] = source;
        unit->blocks[unit->block_count++] = place;
        t.bytes += source->ir.bytes;
        t.exit_value = wj_rewrite_block(r, &source->ir, place.offset);
        wj_exit_kind kind = source->ir.exit.kind;
        goes_on =
            kind == WJ_EXIT_INDIRECT
                ? follow_address(&t, &place)
                : kind <= WJ_EXIT_BRANCH && follow_branch(&t, &source->ir, place.offset, &place);
    }
    wj_rewrite_exec(r);
    unit->instructions = r->instructions;
    unit->loops = t.repeats != WJ_NONE;
    return t;
}

static void explore(const wj_sample *sample, wj_guess_level level, wj_demand *demand,
                    wj_loop *loop) {
    wj_unit unit;
    demand->exploring = true;
    trace t = follow(wj_rewrite_begin(sample, level, demand), &unit);
    if (unit.loops)
        wj_loop_choose(loop, t.r);
    wj_demand_close(demand);
    demand->exploring = false;
    wj_block block = wj_rewrite_finish(t.r, WJ_NONE);
    wj_block_free(&block);
}

static void decide_repeat(const trace *t, const wj_loop *loop) {
    wj_guesser *g = &t->r->g;
    wj_value again = t->repeats;
    if (g->full || loop->count)
        again = wj_apply(g, WJ_OP_AND, again,
                         wj_ir_compare(g->ir, wj_rewrite_exec(t->r), WJ_EQUAL, g->exec));
    wj_ir_set_scalar(g->ir, WJ_SREG_REPEAT,
                     wj_ir_select(g->ir, again, wj_ir_u32(g->ir, 1), wj_ir_u32(g->ir, 0)));
}

// Writes outside EXEC are always kept, so their registers count as live.
static void keep_wider_writes(wj_unit *unit) {
    uint8_t *uses = wj_lane_uses(&unit->body);
    for (unsigned i = 1; i < unit->body.node_count; i++) {
        const wj_node *node = &unit->body.nodes[i];
        if (node->op == WJ_OP_SET_VECTOR && uses[i] & WJ_EVERY_LANE)
            wj_registers_put(&unit->live_vectors, (unsigned)node->imm,
                             unit->body.nodes[node->arg[0]].dwords, true);
    }
    free(uses);
}

static void drop_dead_writes(const trace *t, const wj_loop *loop, const wj_sample *sample,
                             wj_guess_level level) {
    wj_unit *unit = t->unit;
    wj_live live = wj_live_after(sample->program, unit->blocks[unit->block_count - 1]);
    for (unsigned i = unit->block_count; i-- > t->last_with_vectors;)
        wj_live_before_change(&live, t->sources[i]->exec_change);
    wj_registers_put(&live.scalars, WJ_SREG_REPEAT, WJ_SCALAR_REGISTERS - WJ_SREG_REPEAT, true);
    unit->live_vectors = live.active;
    if (unit->loops)
        wj_loop_surround(loop, sample, level, unit);
    wj_prune_vectors(&unit->body, &live.scalars, &unit->live_vectors, unit->full);
    if (!unit->full)
        keep_wider_writes(unit);
}

static bool build(const wj_sample *sample, wj_guess_level level, wj_demand *demand,
                  const wj_loop *loop, wj_unit *unit) {
    wj_rewriter *r = wj_rewrite_begin(sample, level, demand);
    wj_loop_begin_round(loop, r);
    trace t = follow(r, unit);
    bool fits = !loop->count || (unit->loops && wj_loop_end_round(loop, r));
    if (unit->loops)
        decide_repeat(&t, loop);
    unit->body = wj_rewrite_finish(r, t.exit_value);
    if (fits)
        drop_dead_writes(&t, loop, sample, level);
    else
        wj_block_free(&unit->body);
    return fits;
}

wj_unit wj_specialise(const wj_sample *sample, wj_guess_level level) {
    wj_demand *demand = wj_allocate(1, sizeof *demand);
    wj_loop loop = {0};
    wj_unit unit;
    explore(sample, level, demand, &loop);
    while (!build(sample, level, demand, &loop, &unit))
        loop.count = 0;
    free(demand->dependences);
    free(demand);
    return unit;
}

void wj_unit_free(wj_unit *unit) {
    wj_block_free(&unit->enter);
    wj_block_free(&unit->body);
    wj_block_free(&unit->leave);
}
