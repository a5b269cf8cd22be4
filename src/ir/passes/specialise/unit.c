// Makes a unit in two passes, as demand.h explains, and drops the writes that nothing reads.
#include "ir/lane_use.h"
#include "ir/passes/alike.h"
#include "ir/passes/chains.h"
#include "ir/passes/specialise/follow.h"
#include "ir/passes/specialise/loop.h"
#include "ir/passes/specialise/masks.h"
#include "ir/prune.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const wj_sample *sample;
    wj_refusals refusals;
    wj_loop loop;
    wj_demand demand;
    bool knows_ids;
} job;

static void discard(wj_rewriter *r) {
    wj_block block = wj_rewrite_finish(r, WJ_NONE);
    wj_block_free(&block);
}

static wj_rewriter *begin(job *j) {
    wj_rewriter *r = wj_rewrite_begin(j->sample, &j->demand);
    j->knows_ids = j->sample->id_rows;
    for (unsigned row = 0; row < j->sample->id_rows; row++) {
        wj_form ids = wj_form_of_ids(&r->g, row);
        j->knows_ids &= ids.base != WJ_NONE;
        if (ids.base)
            wj_rewrite_assume_row(r, row, ids, true);
    }
    return r;
}

// Returns false if it has to be done again.
static bool explore(job *j) {
    wj_unit unit;
    memset(j->demand.wanted, false, sizeof j->demand.wanted);
    j->demand.dependence_count = 0;
    j->demand.exploring = true;
    j->demand.regret = 0;
    j->demand.regrets_address = false;
    j->loop.count = 0;
    wj_trace t = wj_follow(begin(j), &unit, &j->refusals);
    if (unit.loops)
        wj_loop_choose(&j->loop, t.r);
    for (unsigned row = 0; row < WJ_VECTOR_REGISTERS; row++)
        wj_registers_put(&j->demand.changing, row, 1, unit.loops && t.r->rows[row].written);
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
    wj_ir_set_scalar(g->ir, WJ_SREG_REPEAT, wj_one_if(g->ir, again));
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

static uint8_t find_final_exits(const job *j, const wj_unit *unit) {
    wj_program program = j->sample->program;
    wj_place last = unit->blocks[unit->block_count - 1], next;
    const wj_block *ir = &program.source_at(program.context, last)->ir;
    unsigned exits = 0;
    for (unsigned value = 0;
         value < 2 && ir->exit.kind == WJ_EXIT_BRANCH && unit->leave.node_count > 1; value++) {
        wj_successor(ir, last.offset, value, &next);
        wj_live live = wj_live_before(program, next);
        wj_registers_add(&live.active, &live.inactive);
        bool is_read = false;
        for (const wj_kept_row *kept = j->loop.rows; kept < j->loop.rows + j->loop.count; kept++)
            is_read |= kept->changes && wj_registers_any(&live.active, kept->row, 1);
        exits |= (unsigned)!is_read << value;
    }
    return j->sample->disabled & WJ_PASS_DEAD_WRITES ? 0 : (uint8_t)exits;
}

static void drop_dead_writes(const job *j, wj_unit *unit, bool keeps_lanes) {
    wj_live live = wj_live_after(j->sample->program, unit->blocks[unit->block_count - 1]);
    if (j->sample->disabled & WJ_PASS_DEAD_WRITES)
        memset(&live, 0xff, sizeof live);
    wj_registers_put(&live.scalars, WJ_SREG_REPEAT, WJ_SREG_SHADOWS - WJ_SREG_REPEAT, true);
    unit->live_vectors = live.active;
    if (!keeps_lanes)
        wj_registers_add(&unit->live_vectors, &live.inactive);
    if (unit->loops) {
        wj_loop_surround(&j->loop, j->sample, unit);
        unit->final_exits = find_final_exits(j, unit);
    }
    wj_prune_vectors(&unit->body, &live.scalars, &unit->live_vectors, unit->full);
    if (!(j->sample->disabled & WJ_PASS_DEAD_WRITES) && wj_chain_matrices(&unit->body))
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

static wj_unit make_unit(const wj_sample *sample) {
    job *j = wj_allocate(1, sizeof *j);
    j->sample = sample;
    wj_unit unit;
    while (!explore(j)) {
    }
    while (!build(j, &unit)) {
    }
    unit.knows_ids = j->knows_ids;
    unit.is_for_edge = j->demand.regrets_address;
    for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++)
        wj_registers_put(&unit.agreed, i, 1,
                         sample->id_rows ||
                             (sample->proved && wj_is_proved_shared(sample->proved, i)));
    free(j->demand.dependences);
    free(j);
    return unit;
}

// Finds the next instruction that has an access of the given kind. `*at` is a node, at first 0.
static bool next_access(const wj_block *block, bool direct, unsigned *at, uint64_t *instruction) {
    while (++*at < block->node_count) {
        const wj_node *node = &block->nodes[*at];
        if (node->op == WJ_OP_INSTRUCTION)
            *instruction = node->imm;
        else if (wj_op_accesses(node->op) && !(node->access.flags & WJ_ACCESS_DIRECT) != direct)
            return true;
    }
    return false;
}

static bool is_direct_at(const wj_block *block, uint64_t wanted) {
    uint64_t instruction = 0;
    for (unsigned at = 0; next_access(block, true, &at, &instruction);)
        if (instruction == wanted)
            return true;
    return false;
}

static wj_unit make_unit_for_wave(const wj_sample *whole, unsigned wave) {
    wj_sample sample = *whole;
    sample.scope = WJ_SCOPE_WAVE;
    sample.waves = 1;
    sample.scalars += wave;
    sample.vectors += wave;
    sample.differing = (wj_registers){0};
    sample.id_rows = 0;
    sample.proved = NULL;
    return make_unit(&sample);
}

// Addresses may have a form in each wave and none across them, as when a scalar picks a wave's
// tile. At an edge they may too, but that says nothing of the other workgroups.
static bool loses_direct_access(const wj_sample *sample, const wj_unit *unit) {
    uint64_t instruction = 0;
    unsigned at = 0;
    if (unit->is_for_edge || !next_access(&unit->body, false, &at, &instruction))
        return false;
    wj_unit first = make_unit_for_wave(sample, 0), last = {0};
    bool loses = false;
    do {
        if (!is_direct_at(&first.body, instruction))
            continue;
        if (!last.block_count)
            last = make_unit_for_wave(sample, sample->waves - 1);
        loses = is_direct_at(&last.body, instruction);
    } while (!loses && next_access(&unit->body, false, &at, &instruction));
    wj_unit_free(&first);
    wj_unit_free(&last);
    return loses;
}

static wj_registers rows_alike_in(const wj_sample *sample, const wj_block *body) {
    wj_registers rows = {0};
    for (const wj_node *node = body->nodes; node < body->nodes + body->node_count; node++) {
        for (unsigned d = 0; node->op == WJ_OP_GET_VECTOR && d < node->dwords; d++) {
            unsigned row = (unsigned)node->imm + d, wave = 1;
            while (wave < sample->waves &&
                   !memcmp(sample->vectors[0][row], sample->vectors[wave][row], 4 * sample->lanes))
                wave++;
            wj_registers_put(&rows, row, 1, wave == sample->waves && !sample->id_rows);
        }
    }
    return rows;
}

// The memory check counts each wave's accesses.
static void look_for_twins(const wj_sample *sample, wj_unit *unit) {
    if (sample->waves == 1 || sample->exact_lds || sample->disabled & WJ_PASS_TWINS)
        return;
    wj_registers rows = rows_alike_in(sample, &unit->body);
    bool *alike = wj_find_alike(&unit->body, rows);
    unsigned saving = 0;
    for (unsigned i = 1; i < unit->body.node_count; i++)
        saving += alike[i] ? wj_saving_of(&unit->body.nodes[i]) : 0;
    free(alike);
    unit->has_twins = saving >= WJ_WORTH_SHARING;
    if (unit->has_twins)
        unit->alike_rows = rows;
}

wj_unit wj_specialise(const wj_sample *sample) {
    wj_unit unit = make_unit(sample);
    if (sample->scope == WJ_SCOPE_WORKGROUP && loses_direct_access(sample, &unit)) {
        wj_unit_free(&unit);
        return (wj_unit){0};
    }
    look_for_twins(sample, &unit);
    return unit;
}

void wj_unit_free(wj_unit *unit) {
    wj_block_free(&unit->enter);
    wj_block_free(&unit->body);
    wj_block_free(&unit->leave);
}
