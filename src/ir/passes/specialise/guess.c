#include "ir/passes/specialise/guess.h"

#include "ir/evaluate.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DWORDS = 16 };

struct wj_observed {
    uint32_t dwords[MAX_DWORDS];
    bool known;
    bool guarded;
    bool untouched;
    wj_value content;
};

static uint64_t number_in(const wj_observed *observed) {
    return observed->dwords[0] | (uint64_t)observed->dwords[1] << 32;
}

static bool give(wj_observed *to, const void *from, unsigned dwords) {
    memcpy(to->dwords, from, sizeof(uint32_t) * (dwords ? dwords : 2));
    return true;
}

static bool evaluate(const wj_guesser *g, const wj_node *node, wj_observed *result) {
    const wj_observed *a = &g->observed[node->arg[0]], *b = &g->observed[node->arg[1]];
    const wj_observed *c = &g->observed[node->arg[2]];
    const wj_node *first = wj_ir_node(g->ir, node->arg[0]);
    uint64_t number = node->imm;
    switch (node->op) {
    case WJ_OP_CONSTANT: return give(result, &number, node->dwords);
    case WJ_OP_PC: number += g->sample->pc; return give(result, &number, 2);
    case WJ_OP_GET_SCALAR:
        return !g->indexed &&
               !wj_registers_any(&g->sample->differing, (unsigned)node->imm, node->dwords) &&
               give(result, g->sample->scalars[0] + node->imm, node->dwords);
    case WJ_OP_READ_LANE:
        return a->untouched && b->known && g->sample->waves == 1 &&
               give(result, &g->sample->vectors[0][first->imm][b->dwords[0] % g->sample->lanes], 1);
    case WJ_OP_READ_ITEM:
        number = wj_item_in(g->sample, (unsigned)first->imm, (unsigned)node->imm);
        return give(result, &number, 1);
    }
    if (wj_op_kind_of(node->op) != WJ_KIND_INTEGER || !a->known || !b->known || !c->known)
        return false;
    if (node->op == WJ_OP_PART)
        return give(result, a->dwords + node->imm, node->dwords);
    if (node->op == WJ_OP_PACK) {
        memcpy(result->dwords + first->dwords, b->dwords,
               sizeof(uint32_t) * (node->dwords - first->dwords));
        return give(result, a->dwords, first->dwords);
    }
    number = wj_evaluate(node->op, first->dwords != 1, number_in(a), number_in(b), number_in(c),
                         node->imm);
    return give(result, &number, node->dwords);
}

static wj_observed *observed(wj_guesser *g, wj_value value) {
    if (value >= g->observed_capacity) {
        g->observed_capacity = 2U * value + 64;
        g->observed = wj_reallocate(g->observed, g->observed_capacity, sizeof *g->observed);
    }
    for (; g->observed_count <= value; g->observed_count++) {
        const wj_node *node = wj_ir_node(g->ir, (wj_value)g->observed_count);
        wj_observed *next = &g->observed[g->observed_count];
        *next = (wj_observed){0};
        next->known = node->uniform && node->dwords <= MAX_DWORDS && evaluate(g, node, next);
    }
    return &g->observed[value];
}

wj_guesser wj_guess_begin(const wj_sample *sample) {
    wj_guesser g = {.ir = wj_ir_begin(sample->lanes), .sample = sample};
    uint64_t all = wj_low_bits(sample->lanes);
    g.full = sample->full;
    g.exec = g.full ? wj_ir_constant(g.ir, sample->lanes / 32, all)
                    : wj_ir_get_scalar(g.ir, WJ_SREG_EXEC, sample->lanes / 32);
    g.active = wj_ir_unary(g.ir, WJ_OP_LANE_BIT, g.exec);
    g.mask = g.exec;
    g.lanes = g.active;
    wj_ir_assume_scalar(g.ir, WJ_SREG_EXEC, g.exec);
    return g;
}

wj_block wj_guess_finish(wj_guesser *g, wj_exit exit) {
    for (unsigned i = 1; i < wj_ir_node_count(g->ir) && g->sample->scope == WJ_SCOPE_WORKGROUP;
         i++) {
        wj_node *node = wj_ir_edit(g->ir, (wj_value)i);
        node->shared = node->op == WJ_OP_GUARD || wj_is_known(g, (wj_value)i);
    }
    free(g->observed);
    return wj_ir_finish(g->ir, exit, 0);
}

bool wj_is_known(wj_guesser *g, wj_value value) {
    return value && observed(g, value)->known;
}

uint64_t wj_sample_of(wj_guesser *g, wj_value value) {
    return number_in(observed(g, value));
}

int64_t wj_signed_sample_of(wj_guesser *g, wj_value value) {
    uint64_t bits = wj_sample_of(g, value);
    return wj_ir_dwords(g->ir, value) == 1 ? (int32_t)bits : (int64_t)bits;
}

void wj_observe(wj_guesser *g, wj_value value, const void *sample) {
    wj_observed *entry = observed(g, value);
    entry->known = give(entry, sample, wj_ir_dwords(g->ir, value));
}

wj_value wj_get_untouched(wj_guesser *g, unsigned row) {
    wj_value value = wj_ir_get_vector(g->ir, row, 1);
    observed(g, value)->untouched = true;
    return value;
}

bool wj_is_untouched(wj_guesser *g, wj_value read) {
    return observed(g, read)->untouched;
}

wj_value *wj_content_of(wj_guesser *g, wj_value read) {
    return &observed(g, read)->content;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as conditions are joined.
static void guard(wj_guesser *g, wj_value condition) {
    wj_node node = *wj_ir_node(g->ir, condition);
    if (node.op == WJ_OP_CONSTANT || observed(g, condition)->guarded)
        return;
    observed(g, condition)->guarded = true;
    if (node.op != WJ_OP_AND) {
        wj_ir_effect(g->ir, WJ_OP_GUARD, condition, 0);
        return;
    }
    guard(g, node.arg[0]);
    guard(g, node.arg[1]);
}

bool wj_require(wj_guesser *g, wj_value condition) {
    if (!wj_is_known(g, condition))
        return false;
    if (!wj_sample_of(g, condition)) {
        g->failed = wj_ir_is_constant(g->ir, condition, NULL) ? WJ_NONE : condition;
        return false;
    }
    if (!wj_uses(g, WJ_PASS_AFFINE))
        return wj_ir_is_constant(g->ir, condition, NULL);
    guard(g, condition);
    return true;
}

wj_value wj_pin(wj_guesser *g, wj_value value) {
    if (!wj_is_known(g, value))
        return WJ_NONE;
    wj_value constant = wj_constant_like(g, value, wj_sample_of(g, value));
    wj_value same = wj_ir_dwords(g->ir, value) ? wj_ir_compare(g->ir, value, WJ_EQUAL, constant)
                    : wj_sample_of(g, value)   ? value
                                               : wj_ir_not(g->ir, value);
    return wj_require(g, same) ? constant : WJ_NONE;
}
