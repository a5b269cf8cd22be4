#include "ir/liveness.h"

#include "ir/lane_use.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// How far to look. Beyond that, everything counts as live.
enum { MAX_BLOCKS = 96, MAX_BYTES = 24000, UNKNOWN = -1, NOWHERE = -2 };

static void note_read(wj_registers *reads, const wj_registers *writes, unsigned first,
                      unsigned count) {
    for (unsigned i = first; i < first + count; i++)
        if (!wj_registers_any(writes, i, 1))
            wj_registers_put(reads, i, 1, true);
}

static void note_vector_read(wj_source *source, unsigned first, unsigned count, unsigned use) {
    note_read(&source->reads.active, &source->vector_writes, first, count);
    if (use & WJ_EVERY_LANE)
        wj_registers_put(&source->reads.inactive, first, count, true);
}

static unsigned change_of_exec(const wj_node *value, unsigned use, const uint8_t *uses) {
    if (use & WJ_WITHIN_ACTIVE)
        return WJ_EXEC_LOSES_LANES;
    if (value->op == WJ_OP_OR && (uses[value->arg[0]] | uses[value->arg[1]]) & WJ_IS_ACTIVE)
        return WJ_EXEC_GAINS_LANES;
    return WJ_EXEC_LOSES_LANES | WJ_EXEC_GAINS_LANES;
}

static void note_node(wj_source *source, unsigned index, const uint8_t *uses) {
    const wj_node *node = &source->ir.nodes[index], *value = &source->ir.nodes[node->arg[0]];
    unsigned first = (unsigned)node->imm;
    // A ballot is made for the active lanes, even if it only compares scalars.
    source->has_vectors |=
        (!node->uniform && node->op != WJ_OP_SET_SCALAR) || node->op == WJ_OP_BALLOT;
    switch (node->op) {
    case WJ_OP_GET_SCALAR:
        note_read(&source->reads.scalars, &source->scalar_writes, first, node->dwords);
        break;
    case WJ_OP_GET_SCALAR_AT:
        note_read(&source->reads.scalars, &source->scalar_writes, first & WJ_SREG_SHADOWS,
                  WJ_INDEXED_SCALARS);
        break;
    case WJ_OP_ARRIVALS: source->has_arrivals = true; break;
    case WJ_OP_GET_VECTOR: note_vector_read(source, first, node->dwords, uses[index]); break;
    case WJ_OP_GET_VECTOR_AT: note_vector_read(source, 0, WJ_VECTOR_REGISTERS, uses[index]); break;
    case WJ_OP_SET_SCALAR:
        wj_registers_put(&source->scalar_writes, first, value->dwords, true);
        if (first < WJ_SREG_EXEC + source->ir.lanes / 32 && first + value->dwords > WJ_SREG_EXEC)
            source->exec_change |= value->dwords == source->ir.lanes / 32 && first == WJ_SREG_EXEC
                                       ? change_of_exec(value, uses[node->arg[0]], uses)
                                       : WJ_EXEC_LOSES_LANES | WJ_EXEC_GAINS_LANES;
        break;
    case WJ_OP_SET_VECTOR:
        if (uses[node->arg[1]] & WJ_IS_ACTIVE)
            wj_registers_put(&source->vector_writes, first, value->dwords, true);
        break;
    }
}

wj_source wj_source_of(wj_block ir) {
    wj_source source = {.ir = ir};
    uint8_t *uses = wj_lane_uses(&ir);
    for (unsigned i = 1; i < ir.node_count; i++)
        note_node(&source, i, uses);
    free(uses);
    return source;
}

bool wj_successor(const wj_block *block, int64_t offset, bool to_target, wj_place *next) {
    wj_exit_kind kind = block->exit.kind;
    *next = (wj_place){offset + (to_target ? block->exit.target : (int64_t)block->bytes),
                       block->exit.mode};
    if (to_target)
        return kind == WJ_EXIT_JUMP || kind == WJ_EXIT_BRANCH;
    return kind == WJ_EXIT_BRANCH || (kind >= WJ_EXIT_BARRIER && kind <= WJ_EXIT_SLEEP);
}

void wj_live_before_change(wj_live *live, unsigned exec_change) {
    if (exec_change & WJ_EXEC_LOSES_LANES)
        wj_registers_add(&live->active, &live->inactive);
    if (exec_change & WJ_EXEC_GAINS_LANES)
        wj_registers_add(&live->inactive, &live->active);
}

void wj_live_add(wj_live *live, const wj_live *more) {
    wj_registers_add(&live->scalars, &more->scalars);
    wj_registers_add(&live->active, &more->active);
    wj_registers_add(&live->inactive, &more->inactive);
}

void wj_live_step_back(wj_live *live, const wj_source *source) {
    wj_live_before_change(live, source->exec_change);
    wj_registers_remove(&live->scalars, &source->scalar_writes);
    wj_registers_remove(&live->active, &source->vector_writes);
    wj_live_add(live, &source->reads);
}

typedef struct {
    wj_place place;
    const wj_source *source;
    int next[2];
    wj_live before;
} vertex;

typedef struct {
    wj_program program;
    unsigned count, bytes;
    vertex vertices[MAX_BLOCKS];
} graph;

static int vertex_at(graph *g, wj_place place) {
    for (unsigned i = 0; i < g->count; i++)
        if (g->vertices[i].place.offset == place.offset && g->vertices[i].place.mode == place.mode)
            return (int)i;
    if (g->count == MAX_BLOCKS || g->bytes > MAX_BYTES)
        return UNKNOWN;
    const wj_source *source = g->program.source_at(g->program.context, place);
    g->bytes += source->ir.bytes;
    g->vertices[g->count] = (vertex){.place = place, .source = source};
    return (int)g->count++;
}

static void explore(graph *g) {
    for (vertex *v = g->vertices; v < g->vertices + g->count; v++) {
        for (unsigned side = 0; side < 2; side++) {
            wj_place next;
            bool known = wj_successor(&v->source->ir, v->place.offset, side, &next);
            v->next[side] = known                                         ? vertex_at(g, next)
                            : v->source->ir.exit.kind == WJ_EXIT_INDIRECT ? UNKNOWN
                                                                          : NOWHERE;
        }
    }
}

static wj_live live_after(const graph *g, const vertex *v) {
    wj_live live = {0};
    wj_registers_put(&live.scalars, WJ_SREG_BARRIER, 1, true);
    for (unsigned side = 0; side < 2; side++) {
        if (v->next[side] == UNKNOWN)
            memset(&live, 0xff, sizeof live);
        else if (v->next[side] != NOWHERE)
            wj_live_add(&live, &g->vertices[v->next[side]].before);
    }
    return live;
}

wj_live wj_live_after(wj_program program, wj_place place) {
    graph *g = wj_allocate(1, sizeof *g);
    g->program = program;
    vertex_at(g, place);
    explore(g);
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = g->count; i-- > 0;) {
            vertex *v = &g->vertices[i];
            wj_live live = live_after(g, v);
            wj_live_step_back(&live, v->source);
            changed |= memcmp(&live, &v->before, sizeof live) != 0;
            v->before = live;
        }
    }
    wj_live live = live_after(g, &g->vertices[0]);
    free(g);
    return live;
}

wj_live wj_live_before(wj_program program, wj_place place) {
    wj_live live = wj_live_after(program, place);
    wj_live_step_back(&live, program.source_at(program.context, place));
    return live;
}
