#include "ir/analysis/facts.h"

#include "ir/kernel/control_flow.h"
#include "ir/kernel/ssa.h"
#include "util/util.h"

#include <stdlib.h>

enum { MAX_JUMPS = 64, MAX_ROUNDS = 8, MAX_PHIS = 64 };

typedef struct {
    wj_kernel_facts *facts;
    const wj_launch_facts *launch;
    wj_jump jumps[MAX_JUMPS];
    unsigned jump_count;
    // Of the jump at hand.
    const wj_kernel_block *block;
    uint64_t mask;
    uint32_t high_dword;
    wj_def phis[MAX_PHIS];
    unsigned phi_count;
} resolver;

// These say false if the jump has a target that cannot be found.
static bool add_target(resolver *r, const wj_fact *low) {
    uint64_t address = ((uint64_t)r->high_dword << 32 | low->value.base) & r->mask;
    wj_jump jump = {r->block->place.offset + r->block->ir.bytes,
                    {(int64_t)(address - r->launch->pc), r->block->ir.exit.mode}};
    if (low->level != WJ_CONSTANT)
        return false;
    for (unsigned i = 0; i < r->jump_count; i++)
        if (r->jumps[i].from == jump.from && wj_same_place(r->jumps[i].to, jump.to))
            return true;
    if (r->jump_count == MAX_JUMPS)
        return false;
    r->jumps[r->jump_count++] = jump;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_PHIS deep.
static bool add_targets(resolver *r, wj_def low) {
    const wj_kernel_ir *kernel = &r->facts->ir;
    const wj_definition *phi = &kernel->definitions[low];
    if (phi->kind != WJ_DEF_PHI)
        return add_target(r, &r->facts->by_definition[low]);
    for (unsigned i = 0; i < r->phi_count; i++)
        if (r->phis[i] == low)
            return true;
    if (r->phi_count == MAX_PHIS)
        return false;
    r->phis[r->phi_count++] = low;
    for (unsigned i = 0; i < kernel->blocks[phi->block].predecessors.count; i++)
        if (!add_targets(r, kernel->operands[phi->earlier + i]))
            return false;
    return true;
}

static bool sets_unknown_mode(const wj_block *ir) {
    for (const wj_node *node = ir->nodes; node < ir->nodes + ir->node_count; node++)
        if (node->op == WJ_OP_SET_SCALAR && node->imm == WJ_SREG_MODE &&
            ir->nodes[node->arg[0]].op != WJ_OP_CONSTANT)
            return true;
    return false;
}

// A jump ignores the lowest bits of its address.
static wj_value address_of_jump(const wj_block *ir, uint64_t *mask) {
    const wj_node *address = &ir->nodes[ir->exit.value], *bits = &ir->nodes[address->arg[1]];
    bool is_masked = address->op == WJ_OP_AND && bits->op == WJ_OP_CONSTANT;
    *mask = is_masked ? bits->imm : UINT64_MAX;
    return is_masked ? address->arg[0] : ir->exit.value;
}

static bool resolve_jump(resolver *r, const wj_kernel_block *block) {
    wj_fact *all = wj_facts_in_block(&r->facts->ir, r->launch, r->facts->by_definition, block);
    uint32_t first = block->first_dword[address_of_jump(&block->ir, &r->mask)];
    r->block = block;
    r->high_dword = all[first + 1].value.base;
    r->phi_count = 0;
    bool is_known =
        all[first + 1].level == WJ_CONSTANT && !sets_unknown_mode(&block->ir) &&
        (block->defs[first] ? add_targets(r, block->defs[first]) : add_target(r, all + first));
    free(all);
    return is_known;
}

static void forget(wj_kernel_facts *facts) {
    wj_kernel_ir_free(&facts->ir);
    free(facts->by_definition);
    facts->by_definition = NULL;
}

static bool analyse(resolver *r, wj_program program) {
    // Lifting more would hold up a large library kernel, which runs little of what it has.
    const wj_kernel_size most = {.blocks = 400, .bytes = 16384};
    wj_kernel_ir *kernel = &r->facts->ir;
    if (!wj_find_control_flow(kernel, program, r->launch->mode,
                              (wj_jumps){.list = r->jumps, .count = r->jump_count}, most))
        return false;
    wj_make_ssa(kernel);
    r->facts->by_definition = wj_propagate(kernel, r->launch);
    for (const wj_kernel_block *block = kernel->blocks + 1;
         block < kernel->blocks + kernel->block_count; block++)
        if (block->ir.exit.kind == WJ_EXIT_INDIRECT && !resolve_jump(r, block))
            return false;
    return true;
}

wj_kernel_facts *wj_prove(wj_program program, const wj_launch_facts *launch) {
    resolver r = {.facts = wj_allocate(1, sizeof *r.facts), .launch = launch};
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        unsigned known = r.jump_count;
        bool is_whole = analyse(&r, program);
        if (is_whole && r.jump_count == known)
            break;
        forget(r.facts);
        if (!is_whole)
            break;
    }
    return r.facts;
}

void wj_kernel_facts_free(wj_kernel_facts *facts) {
    if (facts)
        forget(facts);
    free(facts);
}

wj_facts_at wj_facts_at_place(const wj_kernel_facts *kernel, wj_place place) {
    return (wj_facts_at){kernel, place.offset, wj_kernel_block_at(&kernel->ir, place)};
}

static wj_fact fact_of_register(const wj_facts_at *at, unsigned reg) {
    return at && at->block && reg < WJ_KERNEL_REGISTERS
               ? at->kernel->by_definition[at->block->at_start[reg]]
               : wj_fact_at(WJ_VARYING);
}

wj_fact wj_proved_of_vector(const wj_facts_at *at, unsigned row) {
    return fact_of_register(at, WJ_FIRST_VECTOR + row);
}

bool wj_is_proved_shared(const wj_facts_at *at, unsigned scalar) {
    return scalar < WJ_FIRST_VECTOR && fact_of_register(at, scalar).level <= WJ_WORKGROUP;
}

bool wj_starts_inner_loop(const wj_facts_at *at, wj_place place) {
    place.offset += at->offset;
    const wj_kernel_block *block = wj_kernel_block_at(&at->kernel->ir, place);
    const wj_kernel_block *end = block ? at->kernel->ir.blocks + block->loop_end : NULL;
    if (!block || !block->loop_end)
        return false;
    while (++block < end)
        if (block->loop_end)
            return false;
    return true;
}
