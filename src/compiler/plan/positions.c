// Puts each node in a stage. It needs the nodes' roles and ranges.
//
// Per-lane nodes keep their order, and go into the current loop for as long as they can. Uniform
// nodes and calls go before that loop if they do not depend on it, and otherwise after it.
//
//     %1 = COMPARE ...     loop 2
//     @2 = ADD @8 4        prologue 1
//     @3 = BALLOT %1       prologue 3
//     %4 = MUL %9 @3       loop 4
#include "compiler/plan/plan.h"
#include "util/util.h"

#include <stdlib.h>

// Rows for the arguments and results of the calls that one stage may collect.
enum { ROWS_FOR_CALLS = 64, SPACES = WJ_SPACE_BUFFER };
// A shuffle between distant lanes makes its whole loop as wide as that, which spills. So many
// operations before or after it get a loop of their own.
enum { FAR_REACH = 32, WORTH_A_LOOP = 64 };

typedef struct {
    unsigned read, written; // The latest position of each.
} history;

typedef struct {
    wj_plan *plan;
    const wj_node *nodes;
    unsigned loop;      // The current one's position.
    unsigned last_loop; // That has a node, whose range is `range`.
    wj_value range;
    wj_value bracket; // The RARE_BEGIN that is open.
    unsigned last_call, last_scalar_write, last_indexed_write;
    unsigned call_rows;
    unsigned operations; // In the current loop, unless it has a far shuffle.
    bool has_far_shuffle;
    history spaces[SPACES], rows[WJ_VECTOR_REGISTERS];
    wj_value writers[WJ_VECTOR_REGISTERS];
} placer;

static void raise_to(unsigned *position, unsigned least) {
    *position = WJ_MAX(*position, least);
}

// The node that a value is a view of. If that is registers, `count` is not 0.
static wj_value source_of(const placer *p, wj_value value, unsigned *first, unsigned *count) {
    wj_piece piece = wj_past_parts(p->plan->block, (wj_piece){value, 0});
    const wj_node *node = &p->nodes[piece.value];
    bool in_registers =
        node->op == WJ_OP_GET_VECTOR && p->plan->nodes[piece.value].role == WJ_ROLE_VIEW;
    *first = (unsigned)node->imm + piece.dword;
    *count = in_registers ? p->nodes[value].dwords : 0;
    if (node->op == WJ_OP_LANE_BIT)
        return wj_past_parts(p->plan->block, (wj_piece){node->arg[0], 0}).value;
    return piece.value;
}

static unsigned when_ready(const placer *p, wj_value value) {
    unsigned first, count;
    unsigned position = p->plan->nodes[source_of(p, value, &first, &count)].position;
    for (unsigned row = first; row < first + count; row++)
        raise_to(&position, p->rows[row].written);
    return position;
}

static void note_use(placer *p, wj_value value, unsigned position) {
    unsigned first, count;
    source_of(p, value, &first, &count);
    for (unsigned row = first; row < first + count; row++)
        raise_to(&p->rows[row].read, position);
}

// The vector registers that a node itself reads or writes.
typedef struct {
    unsigned first, count;
    bool writes;
} row_use;

static row_use rows_of(const placer *p, wj_value value) {
    wj_value direct = p->plan->nodes[value].direct;
    const wj_node *node = &p->nodes[direct ? direct : value];
    if (p->nodes[value].op == WJ_OP_GET_VECTOR_AT || node->op == WJ_OP_SET_VECTOR_AT)
        return (row_use){0, WJ_VECTOR_REGISTERS, true};
    if (node->op == WJ_OP_GET_VECTOR || node->op == WJ_OP_SET_VECTOR)
        return (row_use){(unsigned)node->imm, wj_dwords_of(p->plan->block, node),
                         node->op == WJ_OP_SET_VECTOR};
    return (row_use){0};
}

static unsigned after(history past, bool writes) {
    return writes ? WJ_MAX(past.read, past.written) : past.written;
}

static void record(history *past, bool writes, unsigned position) {
    raise_to(writes ? &past->written : &past->read, position);
}

static unsigned earliest(const placer *p, wj_value value) {
    const wj_node *node = &p->nodes[value];
    wj_value direct = p->plan->nodes[value].direct;
    unsigned position = direct ? when_ready(p, p->nodes[direct].arg[1]) : 0;
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        raise_to(&position, when_ready(p, node->arg[a]));
    row_use rows = rows_of(p, value);
    for (unsigned row = rows.first; row < rows.first + rows.count; row++)
        raise_to(&position, after(p->rows[row], rows.writes));
    // One loop cannot hold two accesses that lanes may talk through. In scratch they cannot.
    wj_footprint memory = wj_footprint_of(node);
    for (unsigned space = 0; space < SPACES; space++) {
        bool apart = p->plan->nodes[value].role == WJ_ROLE_LANES && space != WJ_SPACE_SCRATCH;
        if ((memory.reads | memory.writes) >> space & 1)
            raise_to(&position, after(p->spaces[space], memory.writes) + apart);
    }
    return position;
}

static void note_writers(placer *p, wj_value value) {
    const wj_node *node = &p->nodes[value];
    for (unsigned i = 0; i < wj_dwords_of(p->plan->block, node); i++) {
        p->plan->writers[p->plan->nodes[value].slot + i] = p->writers[node->imm + i];
        if (node->op == WJ_OP_SET_VECTOR)
            p->writers[node->imm + i] = value;
    }
}

static void settle(placer *p, wj_value value, unsigned position) {
    const wj_node *node = &p->nodes[value];
    p->plan->nodes[value].position = position;
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        note_use(p, node->arg[a], position);
    row_use rows = rows_of(p, value);
    for (unsigned row = rows.first; row < rows.first + rows.count; row++)
        record(&p->rows[row], rows.writes, position);
    wj_footprint memory = wj_footprint_of(node);
    for (unsigned space = 0; space < SPACES; space++)
        if ((memory.reads | memory.writes) >> space & 1)
            record(&p->spaces[space], memory.writes, position);
}

static void move_on(placer *p, unsigned loop) {
    if (loop > p->loop) {
        p->loop = loop;
        p->call_rows = p->operations = 0;
        p->has_far_shuffle = false;
    }
}

static bool is_operation(const placer *p, unsigned value) {
    return p->plan->nodes[value].role == WJ_ROLE_LANES && p->nodes[value].op != WJ_OP_SET_VECTOR &&
           p->nodes[value].op != WJ_OP_PACK;
}

static bool is_far_shuffle(const placer *p, unsigned value) {
    return is_operation(p, value) && p->nodes[value].op == WJ_OP_GATHER_LANES &&
           wj_reach_of(p->plan->block, &p->nodes[value]) >= FAR_REACH;
}

static bool starts_long_stretch(const placer *p, unsigned value) {
    unsigned operations = 0;
    for (; value < p->plan->block->node_count && !is_far_shuffle(p, value) &&
           operations < WORTH_A_LOOP;
         value++)
        operations += is_operation(p, value);
    return operations == WORTH_A_LOOP;
}

static void part_from_far_shuffles(placer *p, wj_value value) {
    bool is_far = is_far_shuffle(p, value);
    if (p->has_far_shuffle ? !p->bracket && starts_long_stretch(p, value)
                           : is_far && p->operations >= WORTH_A_LOOP)
        move_on(p, p->loop + 2);
    p->has_far_shuffle |= is_far;
    p->operations += is_operation(p, value);
}

static void place_in_loop(placer *p, wj_value value) {
    wj_value range = p->plan->nodes[value].range;
    // What is loaded together is mostly used together, and would have to be kept across the call.
    if (p->nodes[value].op == WJ_OP_LOAD)
        move_on(p, (p->last_call + 1) & ~1U);
    move_on(p, WJ_MAX((earliest(p, value) + 1) & ~1U, range == p->range ? 0 : p->last_loop + 2));
    part_from_far_shuffles(p, value);
    p->last_loop = p->loop;
    p->range = range;
    settle(p, value, p->loop);
}

static unsigned temporary_rows(const placer *p, wj_value call) {
    unsigned total = p->plan->nodes[call].direct ? 0 : p->nodes[call].dwords;
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
        unsigned first, count;
        const wj_node *source = &p->nodes[source_of(p, p->nodes[call].arg[a], &first, &count)];
        total += count || source->uniform ? 0 : source->dwords;
    }
    return total;
}

static void place_in_prologue(placer *p, wj_value value) {
    wj_op op = p->nodes[value].op;
    bool is_call = p->plan->nodes[value].role == WJ_ROLE_CALL;
    bool indexes = op == WJ_OP_GET_SCALAR_AT || op == WJ_OP_SET_SCALAR_AT;
    unsigned position = WJ_MAX(earliest(p, value) | 1, p->loop - 1);
    if (is_call) // Calls keep their order, so the first fault is the one that is reported.
        raise_to(&position, p->last_call);
    if (indexes || op == WJ_OP_SET_SCALAR)
        raise_to(&position, p->last_scalar_write);
    if (op == WJ_OP_GET_SCALAR)
        raise_to(&position, p->last_indexed_write);
    settle(p, value, position);
    if (indexes || op == WJ_OP_SET_SCALAR)
        p->last_scalar_write = position;
    if (op == WJ_OP_SET_SCALAR_AT)
        p->last_indexed_write = position;
    if (!is_call)
        return;
    p->last_call = position;
    p->call_rows += temporary_rows(p, value);
    if (p->call_rows > ROWS_FOR_CALLS)
        move_on(p, WJ_MAX(p->loop + 2, position + 1));
}

static bool *find_guards(const wj_plan *plan) {
    const wj_block *block = plan->block;
    bool *early = wj_allocate(block->node_count, sizeof *early);
    early[plan->exec] = true;
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        early[i] |= node->shared || node->op == WJ_OP_GUARD || node->op == WJ_OP_TRANSLATE ||
                    node->op == WJ_OP_ITEM_RANGE;
        for (unsigned a = 0; early[i] && a < WJ_MAX_ARGUMENTS; a++)
            early[node->arg[a]] = true;
    }
    return early;
}

void wj_plan_positions(wj_plan *plan) {
    placer *p = wj_allocate(1, sizeof *p);
    *p = (placer){.plan = plan, .nodes = plan->block->nodes, .loop = 2};
    bool *early = find_guards(plan);
    for (unsigned i = 1; i < plan->block->node_count; i++) {
        wj_op op = p->nodes[i].op;
        wj_role role = plan->nodes[i].role;
        if (op == WJ_OP_GET_VECTOR || op == WJ_OP_SET_VECTOR)
            note_writers(p, (wj_value)i);
        if (early[i] || role == WJ_ROLE_VIEW)
            continue;
        if (role == WJ_ROLE_LANES)
            place_in_loop(p, (wj_value)i);
        else
            place_in_prologue(p, (wj_value)i);
        if (op == WJ_OP_RARE_BEGIN)
            p->bracket = (wj_value)i;
        if (op == WJ_OP_RARE_END && plan->nodes[p->bracket].position != p->loop)
            i = p->bracket - 1U; // A bracket lies in one loop, so all of it moves.
        if (op == WJ_OP_RARE_END)
            p->bracket = WJ_NONE;
        if (op == WJ_OP_SET_VECTOR_AT)
            for (unsigned row = 0; row < WJ_VECTOR_REGISTERS; row++)
                p->writers[row] = WJ_NONE;
    }
    free(early);
    free(p);
}
