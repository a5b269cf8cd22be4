// Runs a loop a lane at a time: the registers that a lane carries, and the loops around its round.
#include "compiler/llvm/serial_round.h"

#include <stdlib.h>

typedef enum { ROW, SCALAR, MASK } home_kind;

// A register or a pair that the loop touches, and the variable that holds it for the lane at hand.
typedef struct {
    home_kind kind;
    unsigned first, dwords;
    bool is_written;
    LLVMTypeRef type; // A float's variable stays in a vector register.
    wj_llvm variable;
    const wj_reach *reach; // For a pointer. The variable then holds its offset.
    wj_llvm ahead;         // Where the next wave's lanes would have that offset.
    wj_llvm start;         // Of a scalar or a mask: the wave's value,
    wj_llvm outcome;       // and the variable for what the wave will be left with.
} home;

typedef struct {
    wj_serial s;
    const wj_unit *unit;
    wj_registers housed[2]; // Of rows, and of scalars.
    home homes[WJ_SERIAL_NODES * WJ_SERIAL_DWORDS];
    unsigned home_count;
    // The rounds of the lane that went furthest, doubled, plus 1 if it has not stopped.
    wj_llvm furthest;
} loop;

#define FOR_HOMES(h, l) for (home *h = (l)->homes; h < (l)->homes + (l)->home_count; h++)

static void house(loop *l, home_kind kind, unsigned first, unsigned dwords) {
    wj_registers *housed = &l->housed[kind != ROW];
    if (wj_registers_any(housed, first, dwords))
        return;
    wj_registers_put(housed, first, dwords, true);
    LLVMTypeRef type = dwords == 2 ? l->s.e->i64 : l->s.e->i32;
    l->homes[l->home_count++] = (home){kind, first, dwords, .type = type};
}

static bool is_register_access(const wj_node *node, home_kind *kind) {
    *kind = node->op == WJ_OP_GET_VECTOR || node->op == WJ_OP_SET_VECTOR ? ROW : SCALAR;
    return *kind == ROW || node->op == WJ_OP_GET_SCALAR || node->op == WJ_OP_SET_SCALAR;
}

static unsigned dwords_moved(const wj_block *body, const wj_node *node) {
    return node->arg[0] ? body->nodes[node->arg[0]].dwords : node->dwords;
}

// Registers that are read together, or of which the first carries into the second.
static void house_pairs(loop *l, const wj_node *node) {
    const wj_node *nodes = l->s.body->nodes;
    home_kind kind;
    if (is_register_access(node, &kind) && node->dwords == 2)
        house(l, kind, (unsigned)node->imm, 2);
    for (unsigned i = 0; node->op == WJ_OP_CARRY_OUT && i < 2; i++)
        if (is_register_access(&nodes[node->arg[i]], &kind) &&
            nodes[node->arg[i]].imm + 1 < WJ_VREG_SHADOWS)
            house(l, kind, (unsigned)nodes[node->arg[i]].imm, 2);
}

static void note_write(loop *l, const wj_node *node, home_kind kind) {
    const wj_node *data = &l->s.body->nodes[node->arg[0]];
    LLVMContextRef context = l->s.e->context;
    FOR_HOMES (h, l) {
        if ((h->kind == ROW) != (kind == ROW) || h->first >= node->imm + data->dwords ||
            h->first + h->dwords <= node->imm)
            continue;
        h->is_written = true;
        if (wj_op_kind_of(data->op) == WJ_KIND_FLOAT && data->dwords == h->dwords)
            h->type = (h->dwords == 2 ? LLVMDoubleTypeInContext : LLVMFloatTypeInContext)(context);
    }
}

static void find_homes(loop *l) {
    const wj_block *body = l->s.body;
    const wj_node *end = body->nodes + body->node_count;
    home_kind kind;
    for (unsigned scalar = 0; scalar < WJ_SCALAR_REGISTERS; scalar++)
        if (wj_registers_any(&l->s.plan->masks, scalar, 1))
            house(l, MASK, scalar, body->lanes / 32);
    for (const wj_node *node = body->nodes + 1; node < end; node++)
        house_pairs(l, node);
    for (const wj_node *node = body->nodes + 1; node < end; node++) {
        if (!is_register_access(node, &kind))
            continue;
        for (unsigned i = 0; i < dwords_moved(body, node); i++)
            house(l, kind, (unsigned)node->imm + i, 1);
        if (node->arg[0])
            note_write(l, node, kind);
    }
}

static wj_llvm get(wj_emitter *e, wj_llvm variable) {
    return LLVMBuildLoad2(e->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void put(wj_emitter *e, wj_llvm variable, wj_llvm value) {
    value = LLVMBuildBitCast(e->builder, value, LLVMGetAllocatedType(variable), "");
    LLVMBuildStore(e->builder, value, variable);
}

static wj_llvm variable_with(wj_emitter *e, wj_llvm value) {
    wj_llvm variable = wj_variable(e, LLVMTypeOf(value));
    put(e, variable, value);
    return variable;
}

static bool is_stored(const loop *l, const home *h, unsigned dword) {
    return h->kind == ROW && h->is_written &&
           wj_registers_any(&l->unit->live_vectors, h->first + dword, 1);
}

// Keeps a copy of the rows that lanes will store to, or brings it back.
static void back_up(loop *l, bool restore) {
    wj_emitter *e = l->s.e;
    uint32_t spare = offsetof(wj_wave, vector_temporaries);
    _Static_assert(2 * WJ_SERIAL_ROWS <= WJ_VECTOR_TEMPORARIES, "each may be half of a pair");
    FOR_HOMES (h, l) {
        for (unsigned i = 0; i < h->dwords; i++) {
            if (!is_stored(l, h, i))
                continue;
            wj_llvm places[] = {wj_in_wave(e, wj_vector_offset(h->first + i)),
                                wj_in_wave(e, spare)};
            LLVMTypeRef row = LLVMVectorType(e->i32, l->s.body->lanes);
            wj_store(e, wj_load(e, row, places[restore]), places[!restore]);
            spare += WJ_ROW_BYTES;
        }
    }
}

// A load reaches the region that its handler found last, so the first wave goes in lockstep.
static void find_reaches(wj_serial *s) {
    wj_emitter *e = s->e;
    wj_llvm cache = wj_load_member(e, e->wave, offsetof(wj_wave, regions), e->pointer);
    wj_llvm start = wj_load_member(e, e->place, offsetof(wj_unit_place, pc), e->i64), pc = start;
    for (unsigned i = 1; i < s->body->node_count; i++) {
        const wj_node *node = &s->body->nodes[i];
        if (node->op == WJ_OP_INSTRUCTION)
            pc = wj_binary_k(e, LLVMAdd, start, (uint64_t)(int32_t)node->imm);
        if (node->op != WJ_OP_LOAD)
            continue;
        wj_llvm site =
            wj_binary_k(e, LLVMURem, wj_binary_k(e, LLVMUDiv, pc, WJ_SITE_BYTES), WJ_CACHED_SITES);
        site = wj_offset(e, wj_member(e, cache, offsetof(wj_region_cache, sites)),
                         wj_binary_k(e, LLVMMul, site, sizeof(wj_region)));
        wj_llvm base = wj_load_member(e, site, offsetof(wj_region, base), e->i64);
        wj_llvm size = wj_load_member(e, site, offsetof(wj_region, size), e->i64);
        wj_llvm host = wj_load_member(e, site, offsetof(wj_region, host), e->pointer);
        size = wj_intrinsic(e, "llvm.usub.sat",
                            (wj_llvm[]){size, wj_k(size, node->access.bytes - 1)}, 2);
        s->reaches[i] = (wj_reach){base, size, host};
    }
}

static const wj_reach *reach_of(const loop *l, const home *h) {
    const wj_node *nodes = l->s.body->nodes;
    for (unsigned i = 1; h->kind == ROW && h->type == l->s.e->i64 && i < l->s.body->node_count;
         i++) {
        const wj_node *address = &nodes[nodes[i].arg[WJ_ARG_ADDRESS]];
        if (nodes[i].op == WJ_OP_SET_VECTOR && nodes[i].imm == h->first)
            return NULL; // Each round makes it afresh.
        if (nodes[i].op == WJ_OP_LOAD && address->op == WJ_OP_GET_VECTOR &&
            address->imm == h->first && address->dwords == 2)
            return &l->s.reaches[i];
    }
    return NULL;
}

static void set_home(wj_emitter *e, const home *h, wj_llvm value) {
    put(e, h->variable, h->reach ? wj_without(e, value, h->reach->base) : value);
}

static wj_llvm read_home(wj_emitter *e, const home *h) {
    LLVMTypeRef bits = h->kind == MASK ? e->i1 : h->dwords == 2 ? e->i64 : e->i32;
    wj_llvm value = LLVMBuildBitCast(e->builder, get(e, h->variable), bits, "");
    return h->reach ? wj_binary(e, LLVMAdd, value, h->reach->base) : value;
}

// Lists mostly follow one another, so the next wave's lie this far after these.
static wj_llvm wave_span(const loop *l, unsigned row) {
    wj_emitter *e = l->s.e;
    wj_llvm lanes = wj_in_wave(e, wj_vector_offset(row));
    wj_llvm last = wj_load_member(e, lanes, 4 * (l->s.body->lanes - 1), e->i32);
    return wj_resize(e, wj_binary(e, LLVMSub, last, wj_load(e, e->i32, lanes)), e->i64, true);
}

static void open_homes(loop *l) {
    wj_emitter *e = l->s.e;
    FOR_HOMES (h, l) {
        h->reach = reach_of(l, h);
        h->ahead = h->reach ? wj_offset(e, h->reach->host, wave_span(l, h->first)) : NULL;
        h->variable = wj_variable(e, h->kind == MASK ? e->i1 : h->type);
        if (h->kind == ROW)
            continue;
        h->start = wj_load(e, h->type, wj_in_wave(e, wj_scalar_offset(h->first)));
        h->outcome = variable_with(e, h->start);
    }
}

static wj_llvm in_row(wj_serial *s, unsigned row) {
    return wj_offset(s->e, wj_in_wave(s->e, wj_vector_offset(row)),
                     wj_binary_k(s->e, LLVMShl, s->lane, 2));
}

static void start_lane(loop *l) {
    wj_emitter *e = l->s.e;
    FOR_HOMES (h, l) {
        wj_dword dwords[2] = {0};
        for (unsigned i = 0; h->kind == ROW && i < h->dwords; i++)
            dwords[i].value = wj_load(e, e->i32, in_row(&l->s, h->first + i));
        if (h->kind == ROW)
            set_home(e, h, h->dwords == 2 ? wj_join(e, dwords, dwords + 1) : dwords->value);
        else
            set_home(e, h, h->kind == MASK ? wj_own_bit(&l->s, h->start) : h->start);
        if (h->reach)
            wj_prefetch(e, wj_offset(e, h->ahead, get(e, h->variable)));
    }
}

static wj_dword *dwords_in(loop *l, const home *h) {
    return (h->kind == ROW ? l->s.rows : l->s.scalars) + h->first;
}

static wj_llvm value_in(loop *l, const home *h) {
    wj_dword *dwords = dwords_in(l, h);
    return h->dwords == 2 && h->kind != MASK ? wj_join(l->s.e, dwords, dwords + 1) : dwords->value;
}

static void run_round(loop *l) {
    wj_emitter *e = l->s.e;
    FOR_HOMES (h, l)
        wj_split(e, read_home(e, h), dwords_in(l, h));
    l->s.scalars[l->s.plan->stops].value = LLVMConstNull(e->i1);
    l->s.scalars[WJ_SREG_EXEC].value = LLVMConstAllOnes(e->i1);
    wj_emit_serial_round(&l->s);
    FOR_HOMES (h, l)
        if (h->is_written)
            set_home(e, h, value_in(l, h));
}

static wj_llvm with_own_bit(wj_serial *s, wj_llvm mask, wj_llvm bit) {
    wj_emitter *e = s->e;
    wj_llvm change = wj_resize(e, wj_binary(e, LLVMXor, bit, wj_own_bit(s, mask)), e->i64, false);
    change = wj_resize(e, wj_binary(e, LLVMShl, change, s->lane), LLVMTypeOf(mask), false);
    return wj_binary(e, LLVMXor, mask, change);
}

// The wave's scalars are those of the lane that goes furthest.
static void end_lane(loop *l, wj_llvm rounds, wj_llvm goes_on) {
    wj_emitter *e = l->s.e;
    wj_llvm reached = wj_binary(e, LLVMOr, wj_binary_k(e, LLVMShl, rounds, 1),
                                wj_resize(e, goes_on, e->i32, false));
    wj_llvm leads = wj_test(e, reached, LLVMIntUGT, get(e, l->furthest));
    put(e, l->furthest, wj_choose(e, leads, reached, get(e, l->furthest)));
    wj_llvm exit = wj_resize(e, l->s.values[l->s.body->exit.value]->value, e->i64, false);
    put(e, e->outcome_value, wj_choose(e, leads, exit, get(e, e->outcome_value)));
    FOR_HOMES (h, l) {
        for (unsigned i = 0; i < h->dwords; i++)
            if (is_stored(l, h, i))
                wj_store(e, dwords_in(l, h)[i].value, in_row(&l->s, h->first + i));
        if (h->kind == ROW || !h->is_written)
            continue;
        wj_llvm old = get(e, h->outcome), now = value_in(l, h);
        put(e, h->outcome,
            h->kind == MASK ? with_own_bit(&l->s, old, now) : wj_choose(e, leads, now, old));
    }
}

static LLVMBasicBlockRef begin_block(wj_emitter *e) {
    LLVMBasicBlockRef block = wj_new_block(e);
    LLVMBuildBr(e->builder, block);
    LLVMPositionBuilderAtEnd(e->builder, block);
    return block;
}

static void run_lane(loop *l, wj_llvm most_rounds) {
    wj_emitter *e = l->s.e;
    start_lane(l);
    wj_llvm left = variable_with(e, most_rounds), goes_on = variable_with(e, LLVMConstNull(e->i1));
    LLVMBasicBlockRef round = begin_block(e), more = wj_new_block(e), spent = wj_new_block(e);
    LLVMBasicBlockRef end = wj_new_block(e);
    run_round(l);
    LLVMBuildCondBr(e->builder, l->s.scalars[WJ_SREG_EXEC].value, more, end);
    LLVMPositionBuilderAtEnd(e->builder, more);
    put(e, left, wj_binary_k(e, LLVMSub, get(e, left), 1));
    wj_branch_seldom(e, LLVMBuildIsNull(e->builder, get(e, left), ""), spent, round);
    LLVMPositionBuilderAtEnd(e->builder, spent);
    put(e, left, wj_k(most_rounds, 1));
    put(e, goes_on, LLVMConstAllOnes(e->i1));
    LLVMBuildBr(e->builder, end);
    LLVMPositionBuilderAtEnd(e->builder, end);
    wj_llvm rounds = wj_binary_k(e, LLVMAdd, wj_binary(e, LLVMSub, most_rounds, get(e, left)), 1);
    end_lane(l, rounds, get(e, goes_on));
}

// No lane takes more rounds than the wave's budget would allow it in lockstep.
static void run_lanes(loop *l, wj_llvm exec, wj_llvm budget) {
    wj_emitter *e = l->s.e;
    budget = wj_intrinsic(e, "llvm.smax", (wj_llvm[]){budget, wj_k(budget, 1)}, 2);
    wj_llvm more_rounds =
        wj_binary_k(e, LLVMUDiv, wj_binary_k(e, LLVMSub, budget, 1), l->unit->instructions);
    wj_llvm most_rounds = wj_binary_k(e, LLVMAdd, more_rounds, 1);
    wj_llvm waiting = variable_with(e, exec);
    LLVMBasicBlockRef each_lane = begin_block(e), after = wj_new_block(e);
    wj_llvm left = get(e, waiting);
    l->s.lane = wj_intrinsic(e, "llvm.cttz", (wj_llvm[]){left, LLVMConstAllOnes(e->i1)}, 2);
    run_lane(l, most_rounds);
    left = wj_binary(e, LLVMAnd, left, wj_binary_k(e, LLVMSub, left, 1));
    put(e, waiting, left);
    LLVMBuildCondBr(e->builder, wj_nonzero(e, left), each_lane, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static void count_instructions(loop *l, wj_llvm budget) {
    wj_emitter *e = l->s.e;
    wj_llvm rounds = wj_binary_k(e, LLVMLShr, get(e, l->furthest), 1);
    wj_llvm spent = wj_binary_k(e, LLVMMul, rounds, l->unit->instructions);
    wj_llvm total = wj_member(e, e->cohort, offsetof(wj_cohort, serial_instructions));
    wj_store(e, wj_binary(e, LLVMSub, budget, spent), wj_in_wave(e, offsetof(wj_wave, budget)));
    wj_store(e, wj_binary(e, LLVMAdd, wj_load(e, e->i32, total), spent), total);
}

static void emit(loop *l, LLVMBasicBlockRef lockstep, LLVMBasicBlockRef done) {
    wj_emitter *e = l->s.e;
    LLVMTypeRef mask = LLVMIntTypeInContext(e->context, l->s.body->lanes);
    wj_llvm exec = wj_load(e, mask, wj_in_wave(e, wj_scalar_offset(WJ_SREG_EXEC)));
    wj_llvm watch = wj_load_member(e, e->wave, offsetof(wj_wave, watch), e->pointer);
    wj_leave_unless(e, wj_nonzero(e, exec), lockstep);
    wj_leave_unless(e, LLVMBuildIsNull(e->builder, watch, ""), lockstep);
    if (l->s.plan->stops != WJ_SREG_EXEC) {
        wj_llvm stops = wj_load(e, mask, wj_in_wave(e, wj_scalar_offset(l->s.plan->stops)));
        wj_leave_unless(e, LLVMBuildIsNull(e->builder, wj_binary(e, LLVMAnd, stops, exec), ""),
                        lockstep);
    }
    wj_llvm budget = wj_load_member(e, e->wave, offsetof(wj_wave, budget), e->i32);
    find_homes(l);
    find_reaches(&l->s);
    open_homes(l);
    back_up(l, false);
    l->furthest = variable_with(e, wj_k(budget, 0));
    run_lanes(l, wj_resize(e, exec, e->i64, false), budget);

    FOR_HOMES (h, l)
        if (h->kind != ROW && h->is_written)
            wj_store(e, get(e, h->outcome), wj_in_wave(e, wj_scalar_offset(h->first)));
    count_instructions(l, budget);
    LLVMBuildBr(e->builder, done);

    // Lockstep finds the address in another region, or faults in the right lane and round.
    LLVMPositionBuilderAtEnd(e->builder, l->s.stray);
    back_up(l, true);
    LLVMBuildBr(e->builder, lockstep);
}

bool wj_emit_serial(wj_emitter *e, const wj_unit *unit, LLVMBasicBlockRef lockstep,
                    LLVMBasicBlockRef done) {
    wj_serial_plan plan;
    if (!unit->may_go_by_lane || !wj_plan_serial(unit, &plan))
        return false;
    loop *l = wj_allocate(1, sizeof *l);
    l->unit = unit;
    l->s.e = e;
    l->s.body = &unit->body;
    l->s.plan = &plan;
    l->s.stray = wj_new_block(e);
    emit(l, lockstep, done);
    free(l);
    return true;
}
