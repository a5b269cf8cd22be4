#include "ir/passes/specialise/trace.h"

#include "util/util.h"

// These bound the time that a unit takes to compile.
enum { MAX_BYTES = 4000, MAX_NODES = 9000, MAX_ROUNDS = 4, MAX_TREE_ROUNDS = WJ_FORM_BITS };

bool wj_trace_may_reach(const wj_trace *t, wj_place place, const wj_block *ir) {
    const wj_sample *sample = t->r->g.sample;
    return place.offset >= sample->floor && place.offset + ir->bytes <= sample->limit;
}

void wj_trace_reach(const wj_trace *t, wj_place place, const wj_block *ir) {
    t->unit->begin = WJ_MIN(t->unit->begin, place.offset);
    t->unit->end = WJ_MAX(t->unit->end, place.offset + ir->bytes);
}

void wj_trace_add(wj_trace *t, wj_place place, const wj_block *ir) {
    t->extents[t->unit->block_count] = ir->bytes;
    t->unit->blocks[t->unit->block_count++] = place;
    t->unit->exit_kind = ir->exit.kind;
    t->bytes += ir->bytes;
    wj_trace_reach(t, place, ir);
    t->exit_value = wj_rewrite_block(t->r, ir, place.offset);
    const wj_sample *sample = t->r->g.sample;
    t->has_barrier |= ir->exit.kind == WJ_EXIT_BARRIER;
    if (ir->exit.kind == WJ_EXIT_BARRIER && sample->passes_barriers && sample->splits_barriers)
        wj_ir_set_scalar(t->r->g.ir, WJ_SREG_BARRIER, wj_ir_u32(t->r->g.ir, WJ_NONE_SIGNALLED));
}

bool wj_trace_has_room(const wj_trace *t, wj_place place, const wj_source *source) {
    const wj_block *ir = &source->ir;
    return wj_trace_may_reach(t, place, ir) && !wj_counts_arrivals(source) &&
           t->unit->block_count < WJ_MAX_TRACE && t->bytes + ir->bytes <= MAX_BYTES &&
           t->r->next_id + ir->node_count <= MAX_NODES && !t->r->g.indexed;
}

bool wj_trace_may_unroll(wj_trace *t) {
    const wj_guesser *g = &t->r->g;
    bool may = g->sample->id_rows && wj_uses(g, WJ_PASS_SPECULATION) && wj_uses(g, WJ_PASS_LOOPS) &&
               !t->refusals->loops;
    t->has_loop |= may;
    t->r->g.pins_ranges = t->has_loop && t->has_barrier;
    return may;
}

bool wj_trace_covers(wj_trace *t, wj_place place) {
    unsigned visits = 0;
    for (unsigned i = 0; i < t->unit->block_count; i++)
        visits += (uint64_t)(place.offset - t->unit->blocks[i].offset) < t->extents[i];
    return visits >= WJ_MIN(MAX_ROUNDS + t->r->g.pinned_ranges, MAX_TREE_ROUNDS) ||
           (visits && !wj_trace_may_unroll(t));
}
