// Makes a unit in two passes, and drops the writes that nothing reads.
#include "base/util.h"
#include "ir/lane_use.h"
#include "ir/prune.h"
#include "ir/specialise/loop.h"
#include "ir/specialise/masks.h"
#include "ir/specialise/merge.h"
#include "ir/specialise/trace.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const wj_sample *sample;
    wj_guess_level level;
    wj_refusals refusals;
    wj_loop loop;
    wj_demand demand;
} job;

static void discard(wj_rewriter *r) {
    wj_block block = wj_rewrite_finish(r, WJ_NONE);
    wj_block_free(&block);
}

static wj_rewriter *begin(job *j) {
    wj_rewriter *r = wj_rewrite_begin(j->sample, j->level, &j->demand);
    wj_merge_begin(r);
    return r;
}

// Returns false if it has to be done again.
static bool explore(job *j) {
    wj_unit unit;
    memset(j->demand.wanted, false, sizeof j->demand.wanted);
    j->demand.dependence_count = 0;
    j->demand.exploring = true;
    j->demand.regret = 0;
    j->loop.count = 0;
    wj_trace t = wj_follow(begin(j), &unit, &j->refusals);
    if (unit.loops && !j->sample->waves)
        wj_loop_choose(&j->loop, t.r);
    wj_demand_close(&j->demand);
    j->demand.exploring = false;
    discard(t.r);
    return !t.spoiled;
}

static void decide_repeat(const wj_trace *t, const wj_loop *loop) {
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

static void drop_dead_writes(const job *j, wj_unit *unit, bool keeps_lanes) {
    wj_live live = wj_live_after(j->sample->program, unit->blocks[unit->block_count - 1]);
    wj_registers_put(&live.scalars, WJ_SREG_REPEAT, WJ_SREG_SHADOWS - WJ_SREG_REPEAT, true);
    unit->live_vectors = live.active;
    if (!keeps_lanes)
        wj_registers_add(&unit->live_vectors, &live.inactive);
    if (unit->loops)
        wj_loop_surround(&j->loop, j->sample, j->level, unit);
    wj_prune_vectors(&unit->body, &live.scalars, &unit->live_vectors, unit->full);
    if (!unit->full)
        keep_wider_writes(unit);
}

// Returns false if it has to be done again.
static bool build(job *j, wj_unit *unit) {
    wj_rewriter *r = begin(j);
    wj_loop_begin_round(&j->loop, r);
    wj_trace t = wj_follow(r, unit, &j->refusals);
    if (t.spoiled || (j->loop.count && !(unit->loops && wj_loop_end_round(&j->loop, r)))) {
        j->loop.count = 0;
        discard(r);
        return false;
    }
    if (unit->loops)
        decide_repeat(&t, &j->loop);
    bool keeps_lanes = wj_mask_within(&r->g, r->g.exec, wj_rewrite_exec(r));
    unit->body = wj_rewrite_finish(r, t.exit_value);
    drop_dead_writes(j, unit, keeps_lanes);
    return true;
}

wj_unit wj_specialise(const wj_sample *sample, wj_guess_level level) {
    if (!wj_merge_has_forms(sample))
        return (wj_unit){0};
    job *j = wj_allocate(1, sizeof *j);
    j->sample = sample;
    j->level = level;
    wj_unit unit;
    while (!explore(j)) {
    }
    while (!build(j, &unit)) {
    }
    free(j->demand.dependences);
    free(j);
    unit.waves = sample->waves;
    if (!unit.waves || wj_merge_suits(&unit))
        return unit;
    wj_unit_free(&unit);
    return (wj_unit){0};
}

void wj_unit_free(wj_unit *unit) {
    wj_block_free(&unit->enter);
    wj_block_free(&unit->body);
    wj_block_free(&unit->leave);
}
