// Each operation has a row that gives the shapes of its value and its arguments. Accesses take
// theirs from their space, and the few immediates with a meaning are checked one by one.
#include "ir/validate.h"

#include "ir/polynomials.h"
#include "util/log.h"
#include "util/util.h"

#include <stdlib.h>

// A shape is one width and any of the flags.
enum {
    NONE,      // No argument, or no value.
    CONDITION, // Widths.
    DWORD,
    PAIR,
    DESCRIPTOR,
    NUMBER, // One dword or two.
    NARROW, // A number or a condition.
    DWORDS, // One or more.
    MASK,   // A bit for each lane.
    FORM,
    LIKE_A, // As wide as that argument.
    LIKE_B,
    WIDTH = 15,
    UNIFORM = 16,
    PER_LANE = 32,
    INHERITED = 64, // Uniform exactly when all the arguments are.
    OPTIONAL = 128,
};

typedef struct {
    uint8_t value, arg[WJ_MAX_ARGUMENTS];
} signature;

// clang-format off
#define INTEGER(value, ...) {(value) | INHERITED, {__VA_ARGS__}}
#define LANEWISE(value, ...) {(value) | PER_LANE, {__VA_ARGS__}}
#define SCALAR(value, ...) {(value) | UNIFORM, {__VA_ARGS__}}
#define EFFECT(...) {NONE | OPTIONAL, {__VA_ARGS__}} // The flag tells it from a missing row.
// clang-format on

static const signature signatures[WJ_OP_COUNT] = {
    [WJ_OP_CONSTANT] = SCALAR(NARROW, NONE),
    [WJ_OP_PC] = SCALAR(PAIR, NONE),
    [WJ_OP_LANE_CONSTANT] = LANEWISE(DWORD, NONE),
    [WJ_OP_PART] = INTEGER(DWORDS, DWORDS),
    [WJ_OP_PACK] = INTEGER(DWORDS, DWORDS, DWORDS),
    [WJ_OP_ADD] = INTEGER(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_SUB] = INTEGER(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_MUL] = INTEGER(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_AND] = INTEGER(LIKE_A, NARROW, LIKE_A),
    [WJ_OP_OR] = INTEGER(LIKE_A, NARROW, LIKE_A),
    [WJ_OP_XOR] = INTEGER(LIKE_A, NARROW, LIKE_A),
    [WJ_OP_SHL] = INTEGER(LIKE_A, NUMBER, DWORD),
    [WJ_OP_SHR_U] = INTEGER(LIKE_A, NUMBER, DWORD),
    [WJ_OP_SHR_S] = INTEGER(LIKE_A, NUMBER, DWORD),
    [WJ_OP_COMPARE] = INTEGER(CONDITION, NUMBER, LIKE_A),
    [WJ_OP_SELECT] = INTEGER(LIKE_B, CONDITION, NARROW, LIKE_B),
    [WJ_OP_MUL_HIGH_U] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_MUL_HIGH_S] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_MUL_WIDE_U] = INTEGER(PAIR, DWORD, DWORD),
    [WJ_OP_FUNNEL] = INTEGER(DWORD, DWORD, DWORD, DWORD),
    [WJ_OP_MIN_U] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_MIN_S] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_MAX_U] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_MAX_S] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_ADD_CARRY] = INTEGER(DWORD, DWORD, DWORD, CONDITION),
    [WJ_OP_CARRY_OUT] = INTEGER(CONDITION, DWORD, DWORD, CONDITION),
    [WJ_OP_SUB_BORROW] = INTEGER(DWORD, DWORD, DWORD, CONDITION),
    [WJ_OP_BORROW_OUT] = INTEGER(CONDITION, DWORD, DWORD, CONDITION),
    [WJ_OP_LEADING_ZEROS] = INTEGER(DWORD, DWORD),
    [WJ_OP_POPCOUNT] = INTEGER(DWORD, DWORD),
    [WJ_OP_REVERSE_BITS] = INTEGER(DWORD, DWORD),
    [WJ_OP_DOT_BYTES] = INTEGER(DWORD, DWORD, DWORD),
    [WJ_OP_SELECT_BYTES] = INTEGER(DWORD, DWORD, DWORD, DWORD),
    [WJ_OP_FADD] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FSUB] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FMUL] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FMA] = LANEWISE(LIKE_A, NUMBER, LIKE_A, LIKE_A),
    [WJ_OP_FDIV] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FSQRT] = LANEWISE(LIKE_A, NUMBER),
    [WJ_OP_FMIN] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FMAX] = LANEWISE(LIKE_A, NUMBER, LIKE_A),
    [WJ_OP_FROUND] = LANEWISE(LIKE_A, NUMBER),
    [WJ_OP_FCOMPARE] = LANEWISE(CONDITION, NUMBER, LIKE_A),
    [WJ_OP_OUTSIDE] = LANEWISE(CONDITION, DWORD),
    [WJ_OP_POLYNOMIAL] = LANEWISE(LIKE_A, NUMBER),
    [WJ_OP_FMA_HALVES] = LANEWISE(DWORD, DWORD, DWORD, DWORD),
    [WJ_OP_F32_FROM_F16] = LANEWISE(DWORD, DWORD),
    [WJ_OP_F16_FROM_F32] = LANEWISE(DWORD, DWORD),
    [WJ_OP_F64_FROM_F32] = LANEWISE(PAIR, DWORD),
    [WJ_OP_F32_FROM_F64] = LANEWISE(DWORD, PAIR),
    [WJ_OP_F32_FROM_I32] = LANEWISE(DWORD, DWORD),
    [WJ_OP_F32_FROM_U32] = LANEWISE(DWORD, DWORD),
    [WJ_OP_F64_FROM_I32] = LANEWISE(PAIR, DWORD),
    [WJ_OP_F64_FROM_U32] = LANEWISE(PAIR, DWORD),
    [WJ_OP_I32_FROM_FLOAT] = LANEWISE(DWORD, NUMBER),
    [WJ_OP_U32_FROM_FLOAT] = LANEWISE(DWORD, NUMBER),
    [WJ_OP_RARE_BEGIN] = LANEWISE(CONDITION, CONDITION),
    [WJ_OP_RARE_END] = LANEWISE(LIKE_B, CONDITION, NARROW, LIKE_B),
    [WJ_OP_BALLOT] = SCALAR(MASK, CONDITION),
    [WJ_OP_LANE_BIT] = LANEWISE(CONDITION, MASK | UNIFORM),
    [WJ_OP_READ_LANE] = SCALAR(DWORD, DWORD, DWORD | UNIFORM),
    [WJ_OP_GATHER_LANES] = LANEWISE(DWORD, DWORD, DWORD),
    [WJ_OP_SCATTER_LANES] = LANEWISE(DWORD, DWORD, DWORD, CONDITION),
    [WJ_OP_MATRIX] = LANEWISE(DWORDS, DWORDS, DWORDS, DWORDS, DWORDS | OPTIONAL, DWORDS | OPTIONAL),
    [WJ_OP_GET_SCALAR] = SCALAR(DWORDS, NONE),
    [WJ_OP_GET_VECTOR] = LANEWISE(DWORDS, NONE),
    [WJ_OP_GET_SCALAR_AT] = SCALAR(DWORDS, DWORD | UNIFORM),
    [WJ_OP_GET_VECTOR_AT] = LANEWISE(DWORDS, DWORD | UNIFORM),
    [WJ_OP_SET_SCALAR] = EFFECT(DWORDS | UNIFORM),
    [WJ_OP_SET_VECTOR] = EFFECT(DWORDS, CONDITION),
    [WJ_OP_SET_SCALAR_AT] = EFFECT(DWORDS | UNIFORM, NONE, DWORD | UNIFORM),
    [WJ_OP_SET_VECTOR_AT] = EFFECT(DWORDS, CONDITION, DWORD | UNIFORM),
    [WJ_OP_LOAD] = {DWORDS, {NONE}}, // `signature_of` gives these three their arguments.
    [WJ_OP_STORE] = EFFECT(NONE),
    [WJ_OP_ATOMIC] = LANEWISE(NUMBER, NONE),
    [WJ_OP_FENCE] = EFFECT(NONE),
    [WJ_OP_CLOCK] = SCALAR(PAIR, NONE),
    [WJ_OP_INTERRUPT] = EFFECT(DWORD | UNIFORM),
    [WJ_OP_ARRIVALS] = SCALAR(PAIR, DWORD | UNIFORM),
    [WJ_OP_WAVE_SYNC] = SCALAR(CONDITION, PAIR | UNIFORM),
    [WJ_OP_PROBE] = SCALAR(DWORD, DWORD | UNIFORM, DWORDS | UNIFORM | OPTIONAL),
    [WJ_OP_INSTRUCTION] = EFFECT(NONE),
    [WJ_OP_LINEAR] = LANEWISE(DWORD, FORM | UNIFORM),
    [WJ_OP_READ_ITEM] = SCALAR(DWORD, DWORD),
    [WJ_OP_ITEM_RANGE] = SCALAR(MASK, DWORD | UNIFORM, DWORD | UNIFORM),
    [WJ_OP_IS_TABLE] = SCALAR(CONDITION, DWORD, DWORD | UNIFORM),
    [WJ_OP_IS_LINEAR] = SCALAR(CONDITION, DWORD, FORM | UNIFORM, MASK | UNIFORM),
    [WJ_OP_GUARD] = EFFECT(CONDITION | UNIFORM),
    [WJ_OP_TRANSLATE] = SCALAR(PAIR, NUMBER | UNIFORM, NUMBER | UNIFORM),
};

// The arguments that say where an access goes.
static const signature spaces[] = {
    [WJ_SPACE_GLOBAL]
        .arg = {[WJ_ARG_ADDRESS] = NUMBER | OPTIONAL, [WJ_ARG_BASE] = PAIR | UNIFORM | OPTIONAL},
    [WJ_SPACE_FLAT].arg = {[WJ_ARG_ADDRESS] = PAIR},
    [WJ_SPACE_LDS].arg = {[WJ_ARG_ADDRESS] = DWORD | OPTIONAL},
    [WJ_SPACE_SCRATCH].arg = {[WJ_ARG_ADDRESS] = DWORD | OPTIONAL},
    [WJ_SPACE_BUFFER].arg = {[WJ_ARG_ADDRESS] = DWORD | OPTIONAL,
                             [WJ_ARG_BASE] = DESCRIPTOR | UNIFORM,
                             [WJ_ARG_INDEX] = DWORD | OPTIONAL,
                             [WJ_ARG_SCALAR_OFFSET] = DWORD | UNIFORM | OPTIONAL},
    [WJ_SPACE_IMAGE].arg = {[WJ_ARG_ADDRESS] = DWORDS,
                            [WJ_ARG_BASE] = DWORDS | UNIFORM,
                            [WJ_ARG_SCALAR_OFFSET] = DESCRIPTOR | UNIFORM | OPTIONAL},
};
static const signature direct = {
    .arg = {[WJ_ARG_BASE] = PAIR | UNIFORM, [WJ_ARG_INDEX] = FORM | UNIFORM | OPTIONAL}};

static signature signature_of(const wj_node *node) {
    if (!wj_op_accesses(node->op))
        return signatures[node->op];
    signature found = node->access.flags & WJ_ACCESS_DIRECT ? direct : spaces[node->access.space];
    found.value = signatures[node->op].value;
    found.arg[WJ_ARG_MASK] = node->uniform ? NONE : CONDITION;
    if (node->op != WJ_OP_LOAD)
        found.arg[WJ_ARG_DATA] = DWORDS;
    if (node->op == WJ_OP_ATOMIC || node->access.shadow)
        found.arg[WJ_ARG_DATA2] = NUMBER | OPTIONAL;
    return found;
}

static unsigned dwords_of(const wj_block *block, const wj_node *node, unsigned argument) {
    return block->nodes[node->arg[argument]].dwords;
}

static bool has_width(const wj_block *block, const wj_node *user, unsigned shape, unsigned dwords) {
    switch (shape & WIDTH) {
    case DWORD: return dwords == 1;
    case PAIR: return dwords == 2;
    case DESCRIPTOR: return dwords == 4;
    case NUMBER: return dwords == 1 || dwords == 2;
    case NARROW: return dwords <= 2;
    case DWORDS: return dwords >= 1;
    case MASK: return dwords == block->lanes / 32;
    case FORM: return dwords > (unsigned)__builtin_ctz(block->lanes) && dwords <= 1 + WJ_FORM_BITS;
    case LIKE_A: return dwords == dwords_of(block, user, 0);
    case LIKE_B: return dwords == dwords_of(block, user, 1);
    default: return dwords == 0;
    }
}

static bool has_value(const wj_node *node) {
    return (signatures[node->op].value & WIDTH) != NONE;
}

static const char *shape_problem(const wj_block *block, const wj_node *node) {
    signature wanted = signature_of(node);
    bool all_uniform = true;
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++) {
        const wj_node *given = &block->nodes[node->arg[a]];
        unsigned shape = wanted.arg[a];
        if (!node->arg[a]) {
            if (shape && !(shape & OPTIONAL))
                return "an argument is missing";
            continue;
        }
        if (!shape)
            return "it has an argument too many";
        if (!has_value(given))
            return "an argument has no value";
        if (!has_width(block, node, shape, given->dwords))
            return "an argument has the wrong width";
        if (shape & UNIFORM && !given->uniform)
            return "an argument must be uniform";
        all_uniform &= given->uniform;
    }
    if (!has_width(block, node, wanted.value, node->dwords))
        return "its value has the wrong width";
    unsigned place = wanted.value & INHERITED ? (all_uniform ? UNIFORM : PER_LANE) : wanted.value;
    return place & (node->uniform ? PER_LANE : UNIFORM) ? "its uniformity is wrong" : NULL;
}

static const char *unless(bool holds, const char *problem) {
    return holds ? NULL : problem;
}

static const char *access_problem(const wj_block *block, const wj_node *node) {
    wj_access access = node->access;
    unsigned dwords = (access.bytes + 3U) / 4;
    bool is_direct = access.flags & WJ_ACCESS_DIRECT, is_global = access.space == WJ_SPACE_GLOBAL;
    if (!access.bytes || (access.bytes > 2 && access.bytes % 4))
        return "an access takes 1 or 2 bytes, or whole dwords";
    if (node->op != WJ_OP_STORE && node->dwords != dwords)
        return "its value is not as wide as the access";
    if (node->op != WJ_OP_LOAD && dwords_of(block, node, WJ_ARG_DATA) < dwords)
        return "its data is narrower than the access";
    if (node->op == WJ_OP_ATOMIC && (access.atomic > WJ_ATOMIC_ADD_PACKED_BF16 || is_direct))
        return "there is no such atomic";
    if (is_direct && (access.space == WJ_SPACE_FLAT || access.space >= WJ_SPACE_BUFFER))
        return "a direct access must know its memory";
    // A direct one may have been flat.
    if (!is_direct && ((access.space == WJ_SPACE_LDS && access.scope > WJ_AT_WORKGROUP) ||
                       (access.space == WJ_SPACE_SCRATCH && access.scope > WJ_AT_WAVEFRONT)))
        return "its scope is wider than its memory";
    if (node->op != WJ_OP_LOAD && access.flags & (WJ_ACCESS_COHERENT | WJ_ACCESS_STREAMING))
        return "only a load can poll or stream";
    if (is_global && !node->arg[WJ_ARG_BASE] && !node->arg[WJ_ARG_ADDRESS])
        return "a global access has no address";
    bool is_scalar = node->op == WJ_OP_LOAD && (is_global || is_direct) &&
                     !node->arg[WJ_ARG_ADDRESS] && !node->arg[WJ_ARG_INDEX];
    return unless(is_scalar || !node->uniform, "only a load from BASE alone can be uniform");
}

static const char *range_problem(uint64_t first, unsigned dwords, unsigned count) {
    return unless(first < count && first + dwords <= count, "its registers are out of range");
}

static const char *immediate_problem(const wj_block *block, const wj_node *node) {
    static const char unknown[] = "its immediate is out of range";
    unsigned a = dwords_of(block, node, 0);
    uint64_t imm = node->imm;
    switch (node->op) {
    case WJ_OP_CONSTANT:
        return unless(node->dwords == 2 || (node->dwords ? imm <= UINT32_MAX : imm + 1 <= 1),
                      unknown);
    case WJ_OP_IS_TABLE:
    case WJ_OP_LANE_CONSTANT: return unless(imm < block->table_count, unknown);
    case WJ_OP_PART: return unless(imm < a && imm + node->dwords <= a, unknown);
    case WJ_OP_PACK:
        return unless(node->dwords == a + dwords_of(block, node, 1),
                      "its value has the wrong width");
    case WJ_OP_COMPARE:
    case WJ_OP_FCOMPARE: return unless(imm < 2 * (uint64_t)WJ_UNORDERED, unknown);
    case WJ_OP_POLYNOMIAL: return unless(imm < WJ_COUNT(wj_polynomials), unknown);
    case WJ_OP_OUTSIDE: return unless(!(imm & UINT64_C(0x8000000080000000)), unknown);
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_SCALAR_AT: return range_problem(imm, node->dwords, WJ_SCALAR_REGISTERS);
    case WJ_OP_GET_VECTOR:
    case WJ_OP_GET_VECTOR_AT: return range_problem(imm, node->dwords, WJ_VECTOR_REGISTERS);
    case WJ_OP_SET_SCALAR:
    case WJ_OP_SET_SCALAR_AT: return range_problem(imm, a, WJ_SCALAR_REGISTERS);
    case WJ_OP_SET_VECTOR:
    case WJ_OP_SET_VECTOR_AT: return range_problem(imm, a, WJ_VECTOR_REGISTERS);
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return access_problem(block, node);
    case WJ_OP_FENCE:
        return unless(node->fence.order && node->fence.order <= (WJ_ACQUIRE | WJ_RELEASE) &&
                          node->fence.scope <= WJ_AT_SYSTEM,
                      "a fence needs an order and a scope");
    case WJ_OP_DOT_BYTES: return unless(imm < 4, unknown);
    case WJ_OP_CLOCK: return unless(imm <= WJ_CLOCK_WALL, unknown);
    case WJ_OP_WAVE_SYNC: return unless(imm <= WJ_SYNC_RELEASE_ALL, unknown);
    case WJ_OP_PROBE: return unless(node->probe.kind < WJ_PROBE_KINDS, unknown);
    case WJ_OP_TRANSLATE:
        return unless(node->window.space < WJ_SPACE_BUFFER && node->window.space != WJ_SPACE_FLAT,
                      unknown);
    default:
        return unless(wj_op_kind_of(node->op) != WJ_KIND_FLOAT || imm <= WJ_ROUND_ZERO, unknown);
    }
}

typedef struct {
    wj_value open;
    bool *expired; // By value: it was made in a bracket that has ended.
} brackets;

static const char *bracket_problem(const wj_node *node, wj_value index, brackets *state) {
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        if (state->expired[node->arg[a]])
            return "an argument was made in a bracket that has ended";
    if (node->op == WJ_OP_RARE_END) {
        if (node->arg[0] != state->open)
            return "it does not end the open bracket";
        for (; state->open < index; state->open++)
            state->expired[state->open] = true;
        state->open = WJ_NONE;
        return unless(node->arg[2] < node->arg[0], "the usual value is not older than the bracket");
    }
    if (state->open && (node->op == WJ_OP_RARE_BEGIN || wj_op_kind_of(node->op) == WJ_KIND_EFFECT))
        return "it cannot stand in a bracket";
    if (node->op == WJ_OP_RARE_BEGIN)
        state->open = index;
    return NULL;
}

static const char *node_problem(const wj_block *block, wj_value index, brackets *state) {
    const wj_node *node = &block->nodes[index];
    if (node->op >= WJ_OP_COUNT || !signatures[node->op].value)
        return "the validator knows no such operation";
    if (wj_op_accesses(node->op) && node->access.space >= WJ_COUNT(spaces))
        return "there is no such space";
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        if (node->arg[a] >= index)
            return "an argument does not come before it";
    const char *problem = shape_problem(block, node);
    problem = problem ? problem : immediate_problem(block, node);
    return problem ? problem : bracket_problem(node, index, state);
}

static const char *exit_problem(const wj_block *block, const brackets *state) {
    wj_exit exit = block->exit;
    if (state->open)
        return "a bracket is left open";
    if (exit.kind > WJ_EXIT_UNMAPPED)
        return "there is no such exit";
    // A unit covers no bytes. It has its last block's value, and keeps that one's kind elsewhere.
    bool is_unit = !block->bytes;
    bool needs_value = exit.kind == WJ_EXIT_BRANCH || exit.kind == WJ_EXIT_INDIRECT;
    if (!is_unit && needs_value != (exit.value != WJ_NONE))
        return "only a branch and an indirect exit have a value, and they must";
    if (!exit.value)
        return NULL;
    if (exit.value >= block->node_count || state->expired[exit.value])
        return "the exit's value does not exist there";
    const wj_node *value = &block->nodes[exit.value];
    bool fits = is_unit ? value->dwords == 0 || value->dwords == 2
                        : value->dwords == (exit.kind == WJ_EXIT_BRANCH ? 0 : 2);
    return unless(fits && has_value(value) && value->uniform,
                  "the exit's value is not a uniform condition or address");
}

wj_problem wj_block_problem(const wj_block *block) {
    if ((block->lanes != 32 && block->lanes != 64) || block->node_count > UINT16_MAX)
        return (wj_problem){"it has a wrong number of lanes or nodes", WJ_NONE};
    brackets state = {.expired = wj_allocate(block->node_count + 1, sizeof(bool))};
    wj_problem found = {0};
    for (wj_value i = 1; i < block->node_count && !found.text; i++)
        found = (wj_problem){node_problem(block, i, &state), i};
    if (!found.text)
        found = (wj_problem){exit_problem(block, &state), WJ_NONE};
    free(state.expired);
    return found;
}

void wj_block_validate(const wj_block *block, const char *pass) {
    wj_problem problem = wj_block_problem(block);
    if (!problem.text)
        return;
    wj_block_print(block, stderr);
    wj_fatal("internal error: the IR is malformed after %s, at node %u: %s", pass, problem.node,
             problem.text);
}
