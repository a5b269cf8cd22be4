#include "ir/passes/specialise/masks.h"

#include "util/util.h"

// A truth table of 64 bits has room for six variables.
enum { VARIABLES = 6, MAX_VISITS = 200, LANE_DEPTH = 6 };

typedef struct {
    wj_guesser *g;
    wj_value variables[VARIABLES];
    unsigned count, visits;
    bool failed;
    bool may_guess; // That known masks are as empty or as full as in the sample. These are:
    wj_value guesses[VARIABLES];
    unsigned guess_count;
} logic;

static bool is_logic(const wj_node *node) {
    return node->op == WJ_OP_AND || node->op == WJ_OP_OR || node->op == WJ_OP_XOR;
}

static uint64_t variable(logic *l, wj_value value) {
    static const uint64_t columns[VARIABLES] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                                0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                0xffff0000ffff0000, 0xffffffff00000000};
    unsigned index = 0;
    while (index < l->count && l->variables[index] != value)
        index++;
    if (index == VARIABLES) {
        l->failed = true;
        return 0;
    }
    l->variables[index] = value;
    l->count = WJ_MAX(l->count, index + 1);
    return columns[index];
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_VISITS times.
static uint64_t table_of(logic *l, wj_value value) {
    const wj_node *node = wj_ir_node(l->g->ir, value);
    if (node->op == WJ_OP_CONSTANT && (!node->imm || node->imm == wj_low_bits(32 * node->dwords)))
        return node->imm ? UINT64_MAX : 0;
    if (l->may_guess && l->guess_count < VARIABLES && wj_is_known(l->g, value)) {
        uint64_t sample = wj_sample_of(l->g, value);
        if (!sample || sample == wj_low_bits(32 * node->dwords)) {
            l->guesses[l->guess_count++] = value;
            return sample ? UINT64_MAX : 0;
        }
    }
    if (!is_logic(node) || ++l->visits > MAX_VISITS)
        return variable(l, value);
    uint64_t a = table_of(l, node->arg[0]), b = table_of(l, node->arg[1]);
    return node->op == WJ_OP_AND ? a & b : node->op == WJ_OP_OR ? a | b : a ^ b;
}

bool wj_mask_within(wj_guesser *g, wj_value a, wj_value b) {
    if (a == b || (g->full && b == g->exec))
        return true;
    logic l = {.g = g};
    uint64_t inner = table_of(&l, a);
    return !(inner & ~table_of(&l, b)) && !l.failed;
}

wj_value wj_mask_has_lanes(wj_guesser *g, wj_value bits) {
    logic l = {.g = g, .may_guess = wj_uses(g, WJ_PASS_SPECULATION)};
    uint64_t table = table_of(&l, bits);
    bool settled = (!table || !(table_of(&l, g->bound) & ~table)) && !l.failed;
    for (unsigned i = 0; settled && i < l.guess_count; i++)
        settled = wj_pin(g, l.guesses[i]);
    return settled ? wj_ir_bool(g->ir, table != 0) : WJ_NONE;
}

// NOLINTNEXTLINE(misc-no-recursion): to `depth`.
static bool has_range(wj_guesser *g, wj_value value, unsigned depth) {
    const wj_node *node = wj_ir_node(g->ir, value);
    bool narrows = node->op == WJ_OP_AND || node->op == WJ_OP_BALLOT || node->op == WJ_OP_LANE_BIT;
    return node->op == WJ_OP_ITEM_RANGE ||
           (narrows && depth &&
            (has_range(g, node->arg[0], depth - 1) || has_range(g, node->arg[1], depth - 1)));
}

bool wj_mask_has_range(wj_guesser *g, wj_value bits) {
    return g->sample->scope == WJ_SCOPE_WORKGROUP && has_range(g, bits, LANE_DEPTH);
}

// NOLINTNEXTLINE(misc-no-recursion): to `depth`.
static wj_value lanes_of(wj_guesser *g, wj_value bits, unsigned depth) {
    wj_node node = *wj_ir_node(g->ir, bits);
    if (bits == g->exec || bits == g->mask)
        return bits == g->exec ? g->active : g->lanes;
    if (!is_logic(&node) || !depth || wj_is_known(g, bits))
        return wj_ir_unary(g->ir, WJ_OP_LANE_BIT, bits);
    wj_value a = lanes_of(g, node.arg[0], depth - 1);
    return wj_apply(g, node.op, a, lanes_of(g, node.arg[1], depth - 1));
}

wj_value wj_mask_lanes(wj_guesser *g, wj_value bits) {
    return lanes_of(g, bits, LANE_DEPTH);
}

void wj_run_under(wj_guesser *g, wj_value bits) {
    if (bits != g->mask)
        g->lanes = wj_apply(g, WJ_OP_AND, g->active, wj_mask_lanes(g, bits));
    g->mask = bits;
}
