#include "ir/analysis/lattice.h"

#include "ir/evaluate.h"

#include <string.h>

static const wj_fact varying = {.level = WJ_VARYING};

static unsigned steps_of(const wj_fact *fact) {
    unsigned steps = fact->loose_steps;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        steps |= (unsigned)(fact->value.step[bit] != 0) << bit;
    return steps;
}

bool wj_fact_is_uniform(const wj_fact *fact) {
    return fact->level != WJ_VARYING && !steps_of(fact);
}

static bool is_number(const wj_fact *fact) {
    return fact->level == WJ_CONSTANT && !steps_of(fact);
}

bool wj_fact_is(const wj_fact *fact, uint32_t constant) {
    return is_number(fact) && fact->value.base == constant;
}

bool wj_fact_allows(const wj_fact *fact, const wj_pattern *pattern) {
    bool allows = fact->level != WJ_CONSTANT || fact->value.base == pattern->base;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        allows &= fact->loose_steps >> bit & 1 || fact->value.step[bit] == pattern->step[bit];
    return allows;
}

// Clears the members that do not apply.
static wj_fact tidy(wj_fact fact, unsigned lanes) {
    if (fact.level == WJ_VARYING)
        return varying;
    unsigned counted = fact.level == WJ_WAVE ? lanes - 1 : WJ_MAX_ITEMS - 1;
    fact.points_to_arguments = false;
    fact.loose_steps &= counted;
    fact.value.base = fact.level == WJ_CONSTANT ? fact.value.base : 0;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        if ((fact.loose_steps | ~counted) >> bit & 1)
            fact.value.step[bit] = 0;
    return fact;
}

// Two waves at one place may have come by different paths, or be in different rounds of a loop.
wj_fact wj_fact_of_either(const wj_fact *a, const wj_fact *b, unsigned lanes) {
    if (a->level == WJ_UNREACHED || b->level == WJ_UNREACHED)
        return a->level == WJ_UNREACHED ? *b : *a;
    if (a->level == WJ_CONSTANT && memcmp(a, b, sizeof *a) == 0)
        return *a;
    wj_fact either = *a;
    either.level = WJ_MAX(WJ_MAX(a->level, b->level), WJ_WAVE);
    either.loose_steps |= b->loose_steps;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        either.loose_steps |= (unsigned)(a->value.step[bit] != b->value.step[bit]) << bit;
    return tidy(either, lanes);
}

// Applies an operation to the base and to each step.
static wj_fact term_by_term(wj_op op, wj_fact a, const wj_fact *b, bool with_steps) {
    a.level = WJ_MAX(a.level, b->level);
    a.loose_steps |= b->loose_steps;
    a.value.base = (uint32_t)wj_evaluate(op, false, a.value.base, b->value.base, 0, 0);
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++)
        a.value.step[bit] = (uint32_t)wj_evaluate(
            op, false, a.value.step[bit], with_steps ? b->value.step[bit] : b->value.base, 0, 0);
    return a;
}

static wj_fact scale(wj_op op, wj_fact a, const wj_fact *factor) {
    if (!wj_fact_is_uniform(factor))
        return varying;
    if (factor->level != WJ_CONSTANT)
        a.loose_steps = (uint16_t)steps_of(&a);
    return term_by_term(op, a, factor, false);
}

// The bits that a constant may have, if its terms have none in common, so that no sum carries.
static bool find_bits(const wj_fact *fact, uint32_t *bits) {
    *bits = fact->value.base;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        if (*bits & fact->value.step[bit])
            return false;
        *bits |= fact->value.step[bit];
    }
    return fact->level == WJ_CONSTANT;
}

static wj_fact bitwise(wj_op op, const wj_fact *a, const wj_fact *b) {
    uint32_t a_bits, b_bits, decisive = op == WJ_OP_AND ? 0 : UINT32_MAX;
    if ((op == WJ_OP_AND || op == WJ_OP_OR) && (wj_fact_is(a, decisive) || wj_fact_is(b, decisive)))
        return wj_constant_fact(decisive);
    if (is_number(a) && is_number(b))
        return wj_constant_fact(
            (uint32_t)wj_evaluate(op, false, a->value.base, b->value.base, 0, 0));
    if (wj_fact_is_uniform(a) && wj_fact_is_uniform(b))
        return wj_fact_at(WJ_MAX(a->level, b->level));
    if (!find_bits(a, &a_bits) || !find_bits(b, &b_bits))
        return varying;
    if (op == WJ_OP_AND || op == WJ_OP_SHR_U)
        return is_number(b) ? term_by_term(op, *a, b, false) : varying;
    return a_bits & b_bits ? varying : term_by_term(WJ_OP_ADD, *a, b, true);
}

// The low dword of an operation whose arguments are not all uniform.
static wj_fact low_dword(const wj_node *node, const wj_fact *const s[3]) {
    const wj_fact *a = s[0], *b = s[1];
    switch (node->op) {
    case WJ_OP_ADD:
    case WJ_OP_SUB: return term_by_term(node->op, *a, b, true);
    case WJ_OP_MUL:
    case WJ_OP_MUL_WIDE_U:
        return wj_fact_is_uniform(a) ? scale(WJ_OP_MUL, *b, a) : scale(WJ_OP_MUL, *a, b);
    case WJ_OP_SHL:
        return node->dwords == 1 || (is_number(b) && b->value.base < 32) ? scale(WJ_OP_SHL, *a, b)
                                                                         : varying;
    case WJ_OP_SHR_U: return node->dwords == 1 ? bitwise(WJ_OP_SHR_U, a, b) : varying;
    default: return varying;
    }
}

static unsigned count_of(const wj_node *node) {
    return WJ_MAX((unsigned)node->dwords, 1U);
}

// Gives the level of the arguments if they are all uniform, and their numbers if that is constant.
static wj_level look_at_arguments(const wj_block *block, const wj_node *node,
                                  const wj_fact *const s[3], uint64_t numbers[3]) {
    unsigned level = WJ_CONSTANT;
    for (unsigned a = 0; a < 3 && node->arg[a]; a++) {
        const wj_node *argument = &block->nodes[node->arg[a]];
        for (unsigned dword = 0; dword < count_of(argument); dword++) {
            level =
                WJ_MAX(level, wj_fact_is_uniform(&s[a][dword]) ? s[a][dword].level : WJ_VARYING);
            numbers[a] |= (uint64_t)s[a][dword].value.base << 32 * (dword % 2);
        }
        numbers[a] = argument->dwords ? numbers[a] : wj_condition(numbers[a]);
    }
    return level;
}

static void of_integers(const wj_block *block, const wj_node *node, const wj_fact *const s[3],
                        wj_fact *result) {
    uint64_t numbers[3] = {0}, number = 0;
    wj_level level = look_at_arguments(block, node, s, numbers);
    if (level == WJ_CONSTANT)
        number = wj_evaluate(node->op, block->nodes[node->arg[0]].dwords != 1, numbers[0],
                             numbers[1], numbers[2], node->imm);
    for (unsigned dword = 0; dword < count_of(node); dword++) {
        wj_fact fact = {.level = (uint8_t)level, .value.base = (uint32_t)(number >> 32 * dword)};
        if (node->op == WJ_OP_AND || node->op == WJ_OP_OR || node->op == WJ_OP_XOR)
            fact = bitwise(node->op, s[0] + dword, s[1] + dword);
        else if (level == WJ_VARYING && !dword)
            fact = low_dword(node, s);
        result[dword] = tidy(fact, block->lanes);
    }
}

static wj_fact of_lanes(const wj_block *block, const wj_node *node, const wj_fact *const s[3]) {
    const wj_fact *a = s[0];
    switch (node->op) {
    case WJ_OP_LANE_BIT:
        return wj_fact_is(a, UINT32_MAX) && wj_fact_is(a + block->lanes / 32 - 1, UINT32_MAX)
                   ? *a
                   : varying;
    case WJ_OP_BALLOT:
    case WJ_OP_READ_LANE:
        return wj_fact_is_uniform(a) ? tidy(*a, block->lanes) : wj_fact_at(WJ_WAVE);
    default: return varying;
    }
}

void wj_fact_of_operation(const wj_block *block, const wj_node *node,
                          const wj_fact *const arguments[3], wj_fact *result) {
    unsigned split = block->nodes[node->arg[0]].dwords;
    bool only_moves = node->op == WJ_OP_PART || node->op == WJ_OP_PACK;
    if (wj_op_kind_of(node->op) == WJ_KIND_INTEGER && !only_moves) {
        of_integers(block, node, arguments, result);
        return;
    }
    for (unsigned dword = 0; dword < count_of(node); dword++)
        result[dword] = node->op == WJ_OP_PART   ? arguments[0][node->imm + dword]
                        : node->op != WJ_OP_PACK ? of_lanes(block, node, arguments)
                        : dword < split          ? arguments[0][dword]
                                                 : arguments[1][dword - split];
}
