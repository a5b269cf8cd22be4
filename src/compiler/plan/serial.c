#include "compiler/plan/serial.h"

#include "util/util.h"

#include <string.h>

enum { OPERATIONS_PER_LOAD = 8 }; // With more, vector arithmetic wins back what gathers lose.

// A condition or a mask in a lane that has stopped. From AS_BEFORE on, a register's first value.
enum { UNKNOWN, CLEAR, SET, AS_BEFORE };

typedef struct {
    const wj_block *body;
    wj_serial_plan *plan;
    unsigned mask_dwords;
    wj_value exec; // The last value that the round gives it.
    wj_registers mask_parts, verdicts;
    uint16_t idle[WJ_SERIAL_NODES], idle_registers[WJ_SCALAR_REGISTERS];
} survey;

static bool is_plain_load(const wj_node *node) {
    wj_access access = node->access;
    return (access.space == WJ_SPACE_GLOBAL || access.space == WJ_SPACE_FLAT) && !access.shadow &&
           !(access.flags & ~WJ_ACCESS_SIGNED) && !node->uniform && node->arg[WJ_ARG_ADDRESS];
}

static bool has_scalar_code(const wj_node *node) {
    switch (node->op) {
    case WJ_OP_LOAD: return is_plain_load(node);
    case WJ_OP_DOT_BYTES:
    case WJ_OP_SELECT_BYTES: return false;
    case WJ_OP_CONSTANT:
    case WJ_OP_FADD:
    case WJ_OP_FSUB:
    case WJ_OP_FMUL:
    case WJ_OP_FMA:
    case WJ_OP_FCOMPARE:
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT:
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_VECTOR:
    case WJ_OP_SET_SCALAR:
    case WJ_OP_SET_VECTOR:
    case WJ_OP_INSTRUCTION: return true;
    default: return wj_op_kind_of(node->op) == WJ_KIND_INTEGER;
    }
}

static bool is_mostly_loads(const wj_block *body) {
    unsigned loads = 0, operations = 0, rows = 0;
    for (const wj_node *node = body->nodes + 1; node < body->nodes + body->node_count; node++) {
        if (!has_scalar_code(node) || node->dwords > WJ_SERIAL_DWORDS)
            return false;
        wj_op_kind kind = wj_op_kind_of(node->op);
        loads += node->op == WJ_OP_LOAD;
        rows += node->op == WJ_OP_SET_VECTOR ? body->nodes[node->arg[0]].dwords : 0;
        operations += !node->uniform && (kind == WJ_KIND_INTEGER || kind == WJ_KIND_FLOAT) &&
                      node->op != WJ_OP_PART && node->op != WJ_OP_PACK;
    }
    return loads && operations <= OPERATIONS_PER_LOAD * loads && rows <= WJ_SERIAL_ROWS;
}

// Follows a round, given the rows that depend on a load at its start, which it brings up to date.
// Says whether an address depends on those.
static bool addresses_depend(const wj_block *body, wj_registers *loaded) {
    bool on_earlier[WJ_SERIAL_NODES] = {0}, on_any[WJ_SERIAL_NODES] = {0};
    wj_registers earlier = *loaded;
    for (unsigned i = 1; i < body->node_count; i++) {
        const wj_node *node = &body->nodes[i];
        unsigned row = (unsigned)node->imm;
        wj_value data = node->arg[0];
        if (node->op == WJ_OP_LOAD && on_earlier[node->arg[WJ_ARG_ADDRESS]])
            return true;
        for (unsigned a = 0; a < WJ_MAX_ARGUMENTS && !node->uniform; a++) {
            on_earlier[i] |= on_earlier[node->arg[a]];
            on_any[i] |= on_any[node->arg[a]] || node->op == WJ_OP_LOAD;
        }
        if (node->op == WJ_OP_GET_VECTOR) {
            on_earlier[i] = wj_registers_any(&earlier, row, node->dwords);
            on_any[i] = wj_registers_any(loaded, row, node->dwords);
        } else if (node->op == WJ_OP_SET_VECTOR) {
            wj_registers_put(&earlier, row, body->nodes[data].dwords, on_earlier[data]);
            wj_registers_put(loaded, row, body->nodes[data].dwords, on_any[data]);
        }
    }
    return false;
}

// As in a search or a linked list. Lockstep then has a miss of each lane under way at once.
static bool chases_pointers(const wj_block *body) {
    enum { ROUNDS = 3 };
    wj_registers loaded = {0};
    for (unsigned round = 0; round < ROUNDS; round++)
        if (addresses_depend(body, &loaded))
            return true;
    return false;
}

static bool tests_exec(const survey *s, const wj_node *node) {
    return node->op == WJ_OP_COMPARE && node->arg[0] == s->exec &&
           wj_is_constant(s->body, node->arg[1], 0);
}

static wj_value last_write(const wj_block *body, unsigned scalar) {
    for (unsigned i = body->node_count - 1; i; i--)
        if (body->nodes[i].op == WJ_OP_SET_SCALAR && body->nodes[i].imm == scalar)
            return body->nodes[i].arg[0];
    return WJ_NONE;
}

static bool repeats_while_any_lane_does(const survey *s) {
    const wj_node *repeat = &s->body->nodes[last_write(s->body, WJ_SREG_REPEAT)];
    const wj_node *when = &s->body->nodes[repeat->arg[0]];
    return s->exec && s->body->exit.value && repeat->op == WJ_OP_SELECT &&
           wj_is_constant(s->body, repeat->arg[1], 1) &&
           wj_is_constant(s->body, repeat->arg[2], 0) && tests_exec(s, when) &&
           when->imm == (WJ_LESS | WJ_GREATER);
}

static bool takes(const survey *s, const wj_node *node, wj_serial_kind kind) {
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        if (s->plan->kinds[node->arg[a]] == kind)
            return true;
    return false;
}

static wj_serial_kind kind_of(const survey *s, const wj_node *node) {
    if (node->op == WJ_OP_GET_SCALAR && wj_registers_any(&s->plan->masks, (unsigned)node->imm, 1))
        return WJ_SERIAL_MASK;
    if (tests_exec(s, node) || takes(s, node, WJ_SERIAL_VERDICT))
        return WJ_SERIAL_VERDICT;
    bool is_mask = node->op == WJ_OP_BALLOT || (node->uniform && takes(s, node, WJ_SERIAL_MASK));
    return is_mask ? WJ_SERIAL_MASK : WJ_SERIAL_NUMBER;
}

// Says whether it has found another register that holds a mask.
static bool classify(survey *s) {
    wj_registers before = s->plan->masks;
    for (unsigned i = 1; i < s->body->node_count; i++) {
        const wj_node *node = &s->body->nodes[i];
        s->plan->kinds[i] = kind_of(s, node);
        if (node->op != WJ_OP_SET_SCALAR)
            continue;
        unsigned first = (unsigned)node->imm, dwords = s->body->nodes[node->arg[0]].dwords;
        if (takes(s, node, WJ_SERIAL_MASK)) {
            wj_registers_put(&s->plan->masks, first, 1, true);
            wj_registers_put(&s->mask_parts, first, dwords, true);
        } else if (takes(s, node, WJ_SERIAL_VERDICT)) {
            wj_registers_put(&s->verdicts, first, dwords, true);
        }
    }
    return memcmp(&before, &s->plan->masks, sizeof before) != 0;
}

static bool is_whole_or_no_mask(const survey *s, unsigned first, unsigned dwords) {
    return !wj_registers_any(&s->mask_parts, first, dwords) ||
           (dwords == s->mask_dwords && wj_registers_any(&s->plan->masks, first, 1) &&
            !wj_registers_any(&s->plan->masks, first + 1, dwords - 1));
}

static bool is_bitwise(wj_op op) {
    return op == WJ_OP_AND || op == WJ_OP_OR || op == WJ_OP_XOR;
}

static bool keeps_lanes_apart(const survey *s, wj_value value) {
    const wj_node *node = &s->body->nodes[value];
    unsigned first = (unsigned)node->imm;
    bool takes_mask = takes(s, node, WJ_SERIAL_MASK);
    switch (node->op) {
    case WJ_OP_GET_SCALAR:
        return is_whole_or_no_mask(s, first, node->dwords) &&
               !wj_registers_any(&s->verdicts, first, node->dwords);
    case WJ_OP_SET_SCALAR:
        return is_whole_or_no_mask(s, first, s->body->nodes[node->arg[0]].dwords) &&
               takes_mask == wj_registers_any(&s->plan->masks, first, 1);
    default:
        if (takes(s, node, WJ_SERIAL_VERDICT))
            return node->uniform && !takes_mask && wj_op_kind_of(node->op) == WJ_KIND_INTEGER;
        if (tests_exec(s, node))
            return node->imm == WJ_EQUAL || node->imm == (WJ_LESS | WJ_GREATER);
        return !takes_mask || node->op == WJ_OP_LANE_BIT || (node->uniform && is_bitwise(node->op));
    }
}

static unsigned idle_logic(wj_op op, unsigned a, unsigned b) {
    unsigned neutral = op == WJ_OP_AND ? SET : CLEAR, decisive = op == WJ_OP_AND ? CLEAR : SET;
    if (a == neutral || b == neutral)
        return a == neutral ? b : a;
    if (op == WJ_OP_XOR)
        return a == b && a != UNKNOWN ? CLEAR : UNKNOWN;
    if (a == decisive || b == decisive)
        return decisive;
    return a == b ? a : UNKNOWN;
}

static unsigned idle_value(const survey *s, const wj_node *node) {
    switch (node->op) {
    case WJ_OP_CONSTANT:
        if (node->dwords ? node->imm == wj_low_bits(32 * node->dwords) : wj_always_holds(node))
            return SET;
        return node->imm ? UNKNOWN : CLEAR;
    case WJ_OP_GET_SCALAR:
        return wj_registers_any(&s->plan->masks, (unsigned)node->imm, 1)
                   ? s->idle_registers[node->imm]
                   : UNKNOWN;
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT: return s->idle[node->arg[0]];
    default:
        return is_bitwise(node->op)
                   ? idle_logic(node->op, s->idle[node->arg[0]], s->idle[node->arg[1]])
                   : UNKNOWN;
    }
}

static unsigned idle_at_start(unsigned scalar) {
    return scalar == WJ_SREG_EXEC ? CLEAR : AS_BEFORE + scalar;
}

// Whether a round does nothing to a lane that has stopped.
static bool spares_stopped_lanes(survey *s) {
    for (unsigned scalar = 0; scalar < WJ_SCALAR_REGISTERS; scalar++)
        s->idle_registers[scalar] = (uint16_t)idle_at_start(scalar);
    for (unsigned i = 1; i < s->body->node_count; i++) {
        const wj_node *node = &s->body->nodes[i];
        s->idle[i] = (uint16_t)idle_value(s, node);
        if ((node->op == WJ_OP_LOAD && s->idle[node->arg[WJ_ARG_MASK]] != CLEAR) ||
            (node->op == WJ_OP_SET_VECTOR && s->idle[node->arg[1]] != CLEAR))
            return false;
        if (node->op == WJ_OP_SET_SCALAR && takes(s, node, WJ_SERIAL_MASK))
            s->idle_registers[node->imm] = s->idle[node->arg[0]];
    }
    for (unsigned scalar = 0; scalar < WJ_SCALAR_REGISTERS; scalar++)
        if (s->idle_registers[scalar] != idle_at_start(scalar))
            return false;
    return true;
}

// Compilers collect the lanes that have stopped in a mask, and take it from EXEC.
static unsigned find_stops(const survey *s) {
    const wj_node *nodes = s->body->nodes, *exec = &nodes[s->exec], *inverse = &nodes[exec->arg[1]];
    if (exec->op == WJ_OP_AND && inverse->op == WJ_OP_XOR &&
        wj_is_constant(s->body, inverse->arg[1], wj_low_bits(s->body->lanes)))
        for (unsigned scalar = 0; scalar < WJ_SCALAR_REGISTERS; scalar++)
            if (wj_registers_any(&s->plan->masks, scalar, 1) &&
                last_write(s->body, scalar) == inverse->arg[0])
                return scalar;
    return WJ_SREG_EXEC;
}

bool wj_plan_serial(const wj_unit *unit, wj_serial_plan *plan) {
    const wj_block *body = &unit->body;
    if (unit->full || body->node_count > WJ_SERIAL_NODES || !is_mostly_loads(body) ||
        chases_pointers(body))
        return false;
    survey s = {body, plan, body->lanes / 32, .exec = last_write(body, WJ_SREG_EXEC)};
    *plan = (wj_serial_plan){0};
    wj_registers_put(&plan->masks, WJ_SREG_EXEC, 1, true);
    wj_registers_put(&s.mask_parts, WJ_SREG_EXEC, s.mask_dwords, true);
    if (!repeats_while_any_lane_does(&s))
        return false;
    while (classify(&s)) {
    }
    for (unsigned i = 1; i < body->node_count; i++)
        if (!keeps_lanes_apart(&s, (wj_value)i))
            return false;
    plan->stops = find_stops(&s);
    return spares_stopped_lanes(&s);
}
