#include "ir/kernel/calls.h"

#include "ir/evaluate.h"
#include "ir/kernel/spills.h"

#include <stdlib.h>

// Stands for the entry's address, which is not known. Code on either side of it stays canonical.
#define ENTRY (UINT64_C(1) << 46)
enum { RETURN_ADDRESS = 30, NOWHERE = -1 };

typedef struct {
    wj_place place;
    const wj_block *ir;
    int next[2]; // Within its function, so a call leads to the block after it.
    int callee;
    bool calls, is_open; // An open jump is one whose address its block does not make.
    bool returns;        // It can do nothing else.
    bool is_taken;
    unsigned visit;
    wj_own_addresses own; // As the first block to lead here left them, and then as this one does.
} vertex;

typedef struct {
    wj_program program;
    int64_t first, end;
    vertex *vertices;
    unsigned count, capacity;
    wj_place *taken;
    unsigned taken_count;
    bool needs_taken, overflows;
    wj_jumps *jumps;
} walk;

typedef struct {
    uint64_t bits;
    bool known;
    bool is_low_dword; // Of an address of code, or all of one.
} value;

static value evaluate(const wj_block *ir, const wj_node *node, const value *values,
                      int64_t offset) {
    value a = values[node->arg[0]], b = values[node->arg[1]], c = values[node->arg[2]];
    uint64_t width = node->dwords == 1 ? UINT32_MAX : UINT64_MAX;
    if (node->op == WJ_OP_CONSTANT)
        return (value){node->imm, true, false};
    if (node->op == WJ_OP_PC)
        return (value){node->imm + ENTRY + (uint64_t)offset, true, true};
    if (wj_op_kind_of(node->op) != WJ_KIND_INTEGER || node->dwords > 2 || !a.known || !b.known ||
        !c.known)
        return (value){0};
    if (node->op == WJ_OP_PART)
        return (value){a.bits >> 32 * node->imm & width, true, a.is_low_dword && !node->imm};
    if (node->op == WJ_OP_PACK)
        return (value){b.bits << 32 | a.bits, true, a.is_low_dword};
    bool wide = ir->nodes[node->arg[0]].dwords != 1;
    return (value){wj_evaluate(node->op, wide, a.bits, b.bits, c.bits, node->imm) & width, true,
                   node->op == WJ_OP_ADD && (a.is_low_dword || b.is_low_dword)};
}

static int vertex_at(walk *w, wj_place place) {
    for (unsigned i = 0; i < w->count; i++)
        if (wj_same_place(w->vertices[i].place, place))
            return (int)i;
    w->overflows |= w->count == w->capacity;
    if (w->overflows)
        return NOWHERE;
    w->vertices[w->count] = (vertex){.place = place, .next = {NOWHERE, NOWHERE}, .callee = NOWHERE};
    return (int)w->count++;
}

static int vertex_after(walk *w, const vertex *before, wj_place place) {
    int first_new = (int)w->count, index = vertex_at(w, place);
    if (index == first_new)
        w->vertices[index].own = before->own;
    return index;
}

// Code lies within 2 GiB, so an address shows in the sum for its low dword, wherever that then
// goes.
static void find_addresses(walk *w, const wj_block *ir, const value *values) {
    for (unsigned i = 1; i < ir->node_count; i++) {
        const wj_node *node = &ir->nodes[i];
        int64_t offset = (int32_t)values[i].bits;
        if (node->op != WJ_OP_ADD || !values[i].is_low_dword || offset < w->first ||
            offset >= w->end || offset % 4)
            continue;
        w->taken = wj_reallocate(w->taken, w->taken_count + 1, sizeof *w->taken);
        w->taken[w->taken_count++] = (wj_place){offset, ir->exit.mode};
    }
}

bool wj_leaves_return_address(const wj_block *ir) {
    for (const wj_node *node = ir->nodes; node < ir->nodes + ir->node_count; node++) {
        const wj_node *written = &ir->nodes[node->arg[0]];
        if (node->op == WJ_OP_SET_SCALAR && written->op == WJ_OP_PC && written->imm == ir->bytes)
            return true;
    }
    return false;
}

static bool uses_return_address(const wj_block *ir) {
    const wj_node *address = &ir->nodes[ir->nodes[ir->exit.value].arg[0]];
    for (const wj_node *node = ir->nodes; node < ir->nodes + ir->node_count; node++)
        if (node->op == WJ_OP_SET_SCALAR && node->imm == RETURN_ADDRESS)
            return true;
    return address->op == WJ_OP_GET_SCALAR && address->imm == RETURN_ADDRESS;
}

static void add_jump(walk *w, const vertex *from, wj_place to) {
    wj_jumps *jumps = w->jumps;
    wj_jump jump = {from->place.offset + from->ir->bytes, {to.offset, from->ir->exit.mode}};
    for (unsigned i = 0; i < jumps->count; i++)
        if (jumps->list[i].from == jump.from && wj_same_place(jumps->list[i].to, jump.to))
            return;
    w->overflows |= jumps->count == 2 * w->capacity;
    if (w->overflows)
        return;
    jumps->list = wj_reallocate(jumps->list, jumps->count + 1, sizeof jump);
    jumps->list[jumps->count++] = jump;
}

static void explore(walk *w, vertex *v) {
    const wj_block *ir = v->ir = &w->program.source_at(w->program.context, v->place)->ir;
    value *values = wj_allocate(ir->node_count, sizeof *values);
    for (unsigned i = 0; i < ir->node_count; i++)
        values[i] = evaluate(ir, &ir->nodes[i], values, v->place.offset);
    find_addresses(w, ir, values);
    value address = values[ir->exit.value];
    free(values);

    bool is_indirect = ir->exit.kind == WJ_EXIT_INDIRECT;
    wj_place after, target;
    bool goes_on = wj_successor(ir, v->place.offset, false, &after);
    bool jumps = wj_successor(ir, v->place.offset, true, &target);
    v->calls = wj_leaves_return_address(ir) &&
               (is_indirect || (ir->exit.kind == WJ_EXIT_JUMP && target.offset != after.offset));
    v->is_open = is_indirect && !address.known;
    v->returns = v->is_open && !v->calls && uses_return_address(ir);
    w->needs_taken |= v->is_open && !v->returns;
    if (is_indirect && address.known) {
        target.offset = (int64_t)(address.bits - ENTRY);
        add_jump(w, v, target);
        jumps = true;
    }
    bool is_traced = wj_follow_addresses(ir, &v->own);
    w->jumps->has_untraced_call |= v->calls && v->is_open && !is_traced;
    if (goes_on || v->calls)
        v->next[0] = vertex_after(w, v, after);
    if (jumps && v->calls)
        v->callee = vertex_at(w, target);
    else if (jumps)
        v->next[1] = vertex_after(w, v, target);
}

static void push(walk *w, int *stack, unsigned *depth, int index, unsigned visit) {
    if (index == NOWHERE || w->vertices[index].visit == visit)
        return;
    w->vertices[index].visit = visit;
    stack[(*depth)++] = index;
}

static void push_taken(walk *w, int *stack, unsigned *depth, unsigned visit) {
    for (unsigned i = 0; i < w->count; i++)
        if (w->vertices[i].is_taken)
            push(w, stack, depth, (int)i, visit);
}

static void add_returns(walk *w, const vertex *call, int *stack) {
    unsigned depth = 0, visit = (unsigned)(call - w->vertices) + 1;
    push(w, stack, &depth, call->callee, visit);
    if (call->is_open)
        push_taken(w, stack, &depth, visit);
    while (depth) {
        const vertex *v = &w->vertices[stack[--depth]];
        push(w, stack, &depth, v->next[0], visit);
        push(w, stack, &depth, v->next[1], visit);
        if (!v->is_open || v->calls)
            continue;
        add_jump(w, v, w->vertices[call->next[0]].place);
        if (!v->returns)
            push_taken(w, stack, &depth, visit);
    }
}

bool wj_find_jumps(wj_program program, uint32_t mode, int64_t first, int64_t end,
                   unsigned most_blocks, wj_jumps *jumps) {
    *jumps = (wj_jumps){0};
    walk w = {.program = program,
              .first = first,
              .end = end,
              .vertices = wj_allocate(most_blocks, sizeof(vertex)),
              .capacity = most_blocks,
              .jumps = jumps};
    vertex_at(&w, (wj_place){0, mode});
    for (unsigned next = 0, entered = 0; next < w.count && !w.overflows; next++) {
        explore(&w, &w.vertices[next]);
        for (; w.needs_taken && entered < w.taken_count; entered++) {
            int index = vertex_at(&w, w.taken[entered]);
            if (index != NOWHERE)
                w.vertices[index].is_taken = true;
        }
    }
    int *stack = wj_allocate(w.count, sizeof *stack);
    for (const vertex *v = w.vertices; v < w.vertices + w.count && !w.overflows; v++) {
        for (unsigned i = 0; i < w.count && v->is_open && !v->returns; i++)
            if (w.vertices[i].is_taken)
                add_jump(&w, v, w.vertices[i].place);
        if (v->calls)
            add_returns(&w, v, stack);
    }
    free(stack);
    free(w.taken);
    free(w.vertices);
    return !w.overflows;
}
