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

static bool is(const wj_guesser *g, wj_value value, uint64_t expected) {
    uint64_t constant;
    return wj_ir_is_constant(g->ir, value, &constant) && constant == expected;
}

// Whether two ranges share out all the items between them.
static bool is_rest_of(const wj_guesser *g, wj_value one, wj_value other) {
    const wj_node *a = wj_ir_node(g->ir, one), *b = wj_ir_node(g->ir, other);
    if (a->op != WJ_OP_ITEM_RANGE || b->op != WJ_OP_ITEM_RANGE)
        return false;
    const wj_node *low = is(g, a->arg[0], 0) ? a : b, *high = low == a ? b : a;
    return is(g, low->arg[0], 0) && low->arg[1] == high->arg[0] &&
           is(g, high->arg[1], wj_items_of(g->sample));
}

static uint64_t variable(logic *l, wj_value value) {
    static const uint64_t columns[VARIABLES] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                                0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                                0xffff0000ffff0000, 0xffffffff00000000};
    unsigned index = 0;
    while (index < l->count && l->variables[index] != value &&
           !is_rest_of(l->g, value, l->variables[index]))
        index++;
    if (index < l->count)
        return l->variables[index] == value ? columns[index] : ~columns[index];
    if (index == VARIABLES) {
        l->failed = true;
        return 0;
    }
    l->variables[l->count++] = value;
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

static bool pin_guesses(const logic *l) {
    bool pinned = true;
    for (unsigned i = 0; pinned && i < l->guess_count; i++)
        pinned = wj_pin(l->g, l->guesses[i]);
    return pinned;
}

wj_value wj_mask_has_lanes(wj_guesser *g, wj_value bits) {
    logic l = {.g = g, .may_guess = wj_uses(g, WJ_PASS_SPECULATION)};
    uint64_t table = table_of(&l, bits);
    bool settled = (!table || !(table_of(&l, g->bound) & ~table)) && !l.failed;
    return settled && pin_guesses(&l) ? wj_ir_bool(g->ir, table != 0) : WJ_NONE;
}

bool wj_is_worth_skipping(wj_guesser *g, wj_value first, wj_value end) {
    uint64_t low = wj_sample_of(g, first), high = wj_sample_of(g, end);
    return 2 * (high - low) <= wj_items_of(g->sample) ||
           (g->sample->id_rows && (low | high) % g->sample->lanes == 0);
}

wj_value wj_range_between(wj_guesser *g, wj_value first, wj_value end) {
    return wj_ir_append(g->ir, (wj_node){.op = WJ_OP_ITEM_RANGE,
                                         .arg = {first, end},
                                         .imm = wj_is_worth_skipping(g, first, end),
                                         .dwords = g->sample->lanes / 32,
                                         .uniform = true});
}

wj_value wj_other_items(wj_guesser *g, wj_value bits) {
    logic l = {.g = g, .may_guess = wj_uses(g, WJ_PASS_SPECULATION)};
    uint64_t table = table_of(&l, bits);
    wj_node range = *wj_ir_node(g->ir, l.variables[0]);
    bool is_last = !is(g, range.arg[0], 0);
    if (l.failed || range.op != WJ_OP_ITEM_RANGE || table != variable(&l, l.variables[0]) ||
        (is_last && !is(g, range.arg[1], wj_items_of(g->sample))) || !pin_guesses(&l))
        return WJ_NONE;
    return is_last ? wj_range_between(g, wj_ir_u32(g->ir, 0), range.arg[0])
                   : wj_range_between(g, range.arg[1], wj_ir_u32(g->ir, wj_items_of(g->sample)));
}

// Cuts `items` down to each range that a mask lies within, and says whether there is one.
// NOLINTNEXTLINE(misc-no-recursion): to `depth`.
static bool find_ranges(wj_guesser *g, wj_value value, unsigned depth, wj_items *items) {
    const wj_node *node = wj_ir_node(g->ir, value);
    uint64_t bound;
    if (node->op != WJ_OP_ITEM_RANGE) {
        bool narrows =
            node->op == WJ_OP_AND || node->op == WJ_OP_BALLOT || node->op == WJ_OP_LANE_BIT;
        return narrows && depth &&
               find_ranges(g, node->arg[0], depth - 1, items) |
                   find_ranges(g, node->arg[1], depth - 1, items);
    }
    if (wj_ir_is_constant(g->ir, node->arg[0], &bound))
        items->first = WJ_MAX(items->first, (unsigned)bound);
    if (wj_ir_is_constant(g->ir, node->arg[1], &bound))
        items->end = WJ_MIN(items->end, (unsigned)bound);
    return true;
}

bool wj_mask_has_range(wj_guesser *g, wj_value bits) {
    return g->sample->scope == WJ_SCOPE_WORKGROUP &&
           find_ranges(g, bits, LANE_DEPTH, &(wj_items){0});
}

wj_items wj_items_in_mask(wj_guesser *g, wj_value bits) {
    wj_items items = {0, wj_items_of(g->sample)};
    find_ranges(g, bits, LANE_DEPTH, &items);
    return items;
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
