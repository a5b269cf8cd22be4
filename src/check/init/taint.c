// Logic, shifts, selections and moves between lanes are followed bit by bit, because compilers rely
// on them to discard what is undefined. Arithmetic marks the bytes in which an argument had some.
#include "check/init/taint.h"

#include "check/init/definedness.h"
#include "isa/image_form.h"
#include "util/util.h"

// A node, with the copies of its arguments and their shadows.
typedef struct {
    wj_builder *ir;
    wj_value exec;
    wj_node node;
    wj_value shadow[WJ_MAX_ARGUMENTS];
} site;

static wj_value shadow_or_zeros(const site *at, unsigned index) {
    return at->shadow[index] ? at->shadow[index]
                             : wj_ir_zeros(at->ir, wj_ir_dwords(at->ir, at->node.arg[index]));
}

static wj_value either(wj_builder *ir, wj_value a, wj_value b) {
    return a && b ? wj_ir_binary(ir, WJ_OP_OR, a, b) : a ? a : b;
}

static wj_value both(wj_builder *ir, wj_value shadow, wj_value mask) {
    return shadow && mask ? wj_ir_binary(ir, WJ_OP_AND, shadow, mask) : WJ_NONE;
}

static wj_value masked(wj_builder *ir, wj_value shadow, uint64_t bits) {
    return shadow ? wj_ir_with_k(ir, WJ_OP_AND, shadow, bits) : WJ_NONE;
}

static wj_value computed(wj_builder *ir, wj_value shadow) {
    return masked(ir, shadow, WJ_COMPUTED);
}

static wj_value is_set(wj_builder *ir, wj_value shadow) {
    if (!shadow || !wj_ir_dwords(ir, shadow))
        return shadow;
    return wj_ir_compare(ir, shadow, WJ_LESS | WJ_GREATER, wj_ir_like(ir, shadow, 0));
}

// A whole value of `dwords` is undefined where `shadow` has any bit set.
static wj_value spread(wj_builder *ir, wj_value shadow, unsigned dwords) {
    if (!shadow || !dwords)
        return is_set(ir, shadow);
    return wj_ir_select(ir, is_set(ir, shadow), wj_ir_constant(ir, dwords, WJ_COMPUTED),
                        wj_ir_zeros(ir, dwords));
}

static wj_value resized(wj_builder *ir, wj_value shadow, unsigned dwords) {
    if (!shadow || wj_ir_dwords(ir, shadow) == dwords)
        return shadow;
    if (dwords == 2)
        return wj_ir_binary(ir, WJ_OP_PACK, shadow, shadow);
    return either(ir, wj_ir_part(ir, shadow, 0, 1), wj_ir_part(ir, shadow, 1, 1));
}

// A defined 0 decides an AND, and a defined 1 an OR.
static wj_value of_logic(const site *at) {
    wj_builder *ir = at->ir;
    wj_value result = both(ir, at->shadow[0], at->shadow[1]);
    for (unsigned i = 0; i < 2; i++) {
        wj_value other = at->node.arg[!i];
        if (at->shadow[i])
            result = either(
                ir, result,
                both(ir, at->shadow[i], at->node.op == WJ_OP_AND ? other : wj_ir_not(ir, other)));
    }
    return result;
}

// A lane mask is not zero if one defined bit is set.
static wj_value of_comparison(const site *at, wj_value any) {
    wj_builder *ir = at->ir;
    bool orders = !(at->node.imm & WJ_LESS) != !(at->node.imm & WJ_GREATER);
    if (orders || !at->node.uniform)
        return is_set(ir, any);
    wj_value differences = wj_ir_binary(ir, WJ_OP_XOR, at->node.arg[0], at->node.arg[1]);
    return both(ir, is_set(ir, any),
                wj_ir_not(ir, is_set(ir, both(ir, differences, wj_ir_not(ir, any)))));
}

// The first `moved` arguments go where the next one says.
static wj_value of_move(const site *at, unsigned moved) {
    wj_builder *ir = at->ir;
    wj_node node = at->node;
    bool any = false;
    for (unsigned i = 0; i < moved; i++) {
        any |= at->shadow[i] != WJ_NONE;
        node.arg[i] = shadow_or_zeros(at, i);
    }
    wj_value result =
        any ? wj_ir_op(ir, node.op, node.arg[0], node.arg[1], node.arg[2], node.imm) : WJ_NONE;
    wj_value control = at->shadow[moved];
    if (node.op == WJ_OP_SELECT_BYTES) // Some selectors give constant ones.
        result = both(ir, result,
                      wj_ir_not(ir, wj_ir_op(ir, node.op, wj_ir_zeros(ir, 1), wj_ir_zeros(ir, 1),
                                             node.arg[2], 0)));
    else
        control = masked(ir, control, node.op >= WJ_OP_BALLOT || node.dwords == 2 ? 63 : 31);
    return either(ir, result, spread(ir, control, node.dwords));
}

static wj_value of_selection(const site *at) {
    wj_value chosen =
        at->shadow[1] || at->shadow[2]
            ? wj_ir_select(at->ir, at->node.arg[0], shadow_or_zeros(at, 1), shadow_or_zeros(at, 2))
            : WJ_NONE;
    return either(at->ir, chosen, spread(at->ir, at->shadow[0], at->node.dwords));
}

static wj_value map_dwords(wj_builder *ir, wj_value whole,
                           wj_value (*map)(wj_builder *, wj_value)) {
    wj_value mapped = map(ir, wj_ir_part(ir, whole, 0, 1));
    for (unsigned i = 1; i < wj_ir_dwords(ir, whole); i++)
        mapped = wj_ir_binary(ir, WJ_OP_PACK, mapped, map(ir, wj_ir_part(ir, whole, i, 1)));
    return mapped;
}

static wj_value as_nan(wj_builder *ir, wj_value shadow) {
    return either(ir, shadow, masked(ir, wj_ir_with_k(ir, WJ_OP_SHL, shadow, 1), ~WJ_COMPUTED));
}

// All ones are a NaN, and a NaN reaches just those sums that its element does.
static wj_value of_matrix(const site *at) {
    wj_node node = at->node;
    for (unsigned i = 0; i < 3; i++)
        node.arg[i] = (i < 2 || node.matrix.summation) && at->shadow[i]
                          ? map_dwords(at->ir, at->shadow[i], as_nan)
                          : shadow_or_zeros(at, i);
    return map_dwords(at->ir, wj_ir_matrix(at->ir, node.matrix, node.arg), computed);
}

// Only the bytes that it may change count as computed. Lane masks keep every bit.
static wj_value of_flip(const site *at, wj_value any) {
    uint64_t flipped = UINT64_MAX, kept = 0;
    wj_ir_is_constant(at->ir, at->node.arg[1], &flipped);
    for (unsigned shift = 0; shift < 64; shift += 8)
        kept |= flipped >> shift & UINT8_MAX ? 0 : (uint64_t)UINT8_MAX << shift;
    return at->node.uniform || !at->node.dwords ? any : masked(at->ir, any, WJ_COMPUTED | kept);
}

// A shift by whole bytes only moves them, and one by a variable count may.
static wj_value of_shift(const site *at) {
    uint64_t count;
    bool multiplies =
        !at->node.uniform && wj_ir_is_constant(at->ir, at->node.arg[1], &count) && count % 8;
    return multiplies ? computed(at->ir, of_move(at, 1)) : of_move(at, 1);
}

static wj_value of_arithmetic(const site *at) {
    wj_builder *ir = at->ir;
    const wj_node *node = &at->node;
    wj_value any = either(ir, at->shadow[0], at->shadow[1]), carry = WJ_NONE;
    if (node->op == WJ_OP_FMA || node->op == WJ_OP_FMA_HALVES)
        any = either(ir, any, at->shadow[2]);
    else
        carry = spread(ir, at->shadow[2], node->dwords);
    if (!any)
        return carry;
    switch (node->op) {
    case WJ_OP_COMPARE: return of_comparison(at, any);
    case WJ_OP_XOR: return of_flip(at, any);
    case WJ_OP_LEADING_ZEROS:
    case WJ_OP_POPCOUNT: return spread(ir, any, 1);
    case WJ_OP_F32_FROM_F16: return spread(ir, masked(ir, any, UINT16_MAX), 1);
    case WJ_OP_FMA_HALVES:
        return either(ir, masked(ir, spread(ir, masked(ir, any, UINT16_MAX), 1), UINT16_MAX),
                      masked(ir, spread(ir, masked(ir, any, 0xffff0000), 1), 0xffff0000));
    case WJ_OP_F16_FROM_F32: return masked(ir, spread(ir, any, 1), UINT16_MAX);
    default:
        return either(ir, carry,
                      node->dwords ? computed(ir, resized(ir, any, node->dwords))
                                   : is_set(ir, any));
    }
}

static wj_value of_pure(const site *at) {
    const wj_node *node = &at->node;
    const wj_value *s = at->shadow;
    if (!s[0] && !s[1] && !s[2])
        return WJ_NONE;
    switch (node->op) {
    case WJ_OP_PART: return wj_ir_part(at->ir, s[0], (unsigned)node->imm, node->dwords);
    case WJ_OP_PACK:
        return wj_ir_binary(at->ir, node->op, shadow_or_zeros(at, 0), shadow_or_zeros(at, 1));
    case WJ_OP_AND:
    case WJ_OP_OR: return of_logic(at);
    case WJ_OP_SELECT: return of_selection(at);
    case WJ_OP_RARE_END: return s[2]; // The usual result has the same sources.
    case WJ_OP_BALLOT:
    case WJ_OP_LANE_BIT:
    case WJ_OP_REVERSE_BITS: return wj_ir_unary(at->ir, node->op, s[0]);
    case WJ_OP_SHL:
    case WJ_OP_SHR_U:
    case WJ_OP_SHR_S: return of_shift(at);
    case WJ_OP_READ_LANE:
    case WJ_OP_GATHER_LANES:
    case WJ_OP_SCATTER_LANES: return of_move(at, 1);
    case WJ_OP_FUNNEL:
    case WJ_OP_SELECT_BYTES: return of_move(at, 2);
    case WJ_OP_MATRIX: return of_matrix(at);
    default: return of_arithmetic(at);
    }
}

static void complain_if(const site *at, wj_probe_kind kind, wj_value shadow) {
    if (shadow)
        wj_ir_probe(at->ir, (wj_probe){kind, .is_idle = true},
                    wj_ir_dwords(at->ir, shadow) ? resized(at->ir, shadow, 1)
                                                 : spread(at->ir, shadow, 1),
                    at->exec);
}

// Of the registers from EXEC on, only SCC can be undefined.
static bool has_shadow(unsigned scalar) {
    return scalar < WJ_SREG_EXEC || scalar == WJ_SREG_SCC;
}

static wj_value of_registers(const site *at) {
    wj_builder *ir = at->ir;
    const wj_node *node = &at->node;
    unsigned scalar = (unsigned)node->imm + WJ_SREG_SHADOWS;
    unsigned vector = (unsigned)node->imm + WJ_VREG_SHADOWS;
    switch (node->op) {
    case WJ_OP_GET_SCALAR:
        return has_shadow((unsigned)node->imm) ? wj_ir_get_scalar(ir, scalar, node->dwords)
                                               : WJ_NONE;
    case WJ_OP_GET_VECTOR: return wj_ir_get_vector(ir, vector, node->dwords);
    case WJ_OP_GET_SCALAR_AT: return wj_ir_get_scalar_at(ir, scalar, node->dwords, node->arg[0]);
    case WJ_OP_GET_VECTOR_AT: return wj_ir_get_vector_at(ir, vector, node->dwords, node->arg[0]);
    case WJ_OP_SET_SCALAR:
        if (has_shadow((unsigned)node->imm))
            wj_ir_set_scalar(ir, scalar, shadow_or_zeros(at, 0));
        else if (node->imm - WJ_SREG_EXEC < wj_ir_dwords(ir, at->exec))
            complain_if(at, WJ_PROBE_UNDEFINED_BRANCH, at->shadow[0]);
        break;
    case WJ_OP_SET_VECTOR:
        wj_ir_set_vector(ir, vector, shadow_or_zeros(at, 0), node->arg[1]);
        break;
    case WJ_OP_SET_SCALAR_AT:
        wj_ir_set_scalar_at(ir, scalar, shadow_or_zeros(at, 0), node->arg[2]);
        break;
    case WJ_OP_SET_VECTOR_AT:
        wj_ir_set_vector_at(ir, vector, shadow_or_zeros(at, 0), node->arg[1], node->arg[2]);
        break;
    }
    return WJ_NONE;
}

// Only what is certainly a part of the address counts, and an upper half may be padding.
static wj_value of_image_address(const site *at) {
    wj_image_form form = {.bits = at->node.access.offset};
    wj_image_address address = wj_image_address_of(form, form.dim);
    wj_value shadow = at->shadow[WJ_ARG_ADDRESS], any = WJ_NONE;
    for (unsigned i = 0; shadow && i < address.dwords; i++)
        any = either(at->ir, any, wj_ir_part(at->ir, shadow, i, 1));
    return WJ_MIN(address.step, address.gradient_step) == 1 ? masked(at->ir, any, UINT16_MAX) : any;
}

static wj_value of_access(const site *at) {
    wj_builder *ir = at->ir;
    const wj_value *s = at->shadow;
    wj_node node = at->node;
    wj_value base = s[WJ_ARG_BASE] ? wj_ir_part(ir, s[WJ_ARG_BASE], 0, 2) : WJ_NONE;
    complain_if(at, WJ_PROBE_UNDEFINED_ADDRESS,
                either(ir, resized(ir, base, 1), resized(ir, s[WJ_ARG_SCALAR_OFFSET], 1)));
    node.access.shadow = true;
    node.access.flags &= (uint8_t)~(WJ_ACCESS_COHERENT | WJ_ACCESS_STREAMING);
    node.arg[WJ_ARG_DATA2] = node.access.space == WJ_SPACE_IMAGE
                                 ? of_image_address(at)
                                 : either(ir, resized(ir, s[WJ_ARG_ADDRESS], 1), s[WJ_ARG_INDEX]);
    // A format's conversion would garble shadows.
    bool formatted = node.access.flags & WJ_ACCESS_FORMATTED;
    if (node.arg[WJ_ARG_DATA])
        node.arg[WJ_ARG_DATA] = formatted ? wj_ir_zeros(ir, wj_ir_dwords(ir, node.arg[WJ_ARG_DATA]))
                                          : shadow_or_zeros(at, WJ_ARG_DATA);
    wj_value loaded = wj_ir_append(ir, node);
    return node.access.space == WJ_SPACE_IMAGE || node.op == WJ_OP_STORE ? WJ_NONE : loaded;
}

static wj_value shadow_of(const site *at) {
    switch (at->node.op) {
    case WJ_OP_LOAD:
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return of_access(at);
    case WJ_OP_RARE_BEGIN: return WJ_NONE;
    default: return wj_op_kind_of(at->node.op) >= WJ_KIND_READ ? of_registers(at) : of_pure(at);
    }
}

// v_bfi is lifted as ((a ^ b) & mask) ^ b, in which the two uses of b cancel out.
static bool follow_blend(const wj_copier *copier, const wj_value *shadows, wj_value original,
                         wj_value *shadow) {
    const wj_node *nodes = copier->block->nodes, *outer = &nodes[original];
    for (unsigned way = 0; way < 8 && outer->op == WJ_OP_XOR; way++) {
        const wj_node *changes = &nodes[outer->arg[way & 1]];
        const wj_node *inner = &nodes[changes->arg[way >> 1 & 1]];
        wj_value a = inner->arg[way >> 2], b = outer->arg[~way & 1];
        wj_value mask = changes->arg[~way >> 1 & 1];
        if (changes->op != WJ_OP_AND || inner->op != WJ_OP_XOR || inner->arg[!(way >> 2)] != b)
            continue;
        wj_builder *ir = copier->ir;
        wj_value taken = copier->copies[mask];
        *shadow = either(ir, either(ir, both(ir, shadows[a], taken), shadows[mask]),
                         shadows[b] ? both(ir, shadows[b], wj_ir_not(ir, taken)) : WJ_NONE);
        return true;
    }
    return false;
}

void wj_copy_with_shadow(wj_copier *copier, wj_value *shadows, wj_value original) {
    site at = {.ir = copier->ir, .exec = copier->exec, .node = wj_renamed(copier, original)};
    for (unsigned a = 0; a < WJ_MAX_ARGUMENTS; a++)
        at.shadow[a] = shadows[copier->block->nodes[original].arg[a]];
    // The shadow goes first, since the access may fault, and others may see a store at once. But a
    // poll may see a store whose shadow it would have missed a moment earlier.
    bool polls = at.node.op == WJ_OP_LOAD && at.node.access.flags & WJ_ACCESS_COHERENT;
    if (polls)
        wj_copy_node(copier, original);
    uint64_t constant;
    wj_value shadow = WJ_NONE;
    if ((!copier->in_bracket || at.node.op == WJ_OP_RARE_END) &&
        !follow_blend(copier, shadows, original, &shadow))
        shadow = shadow_of(&at);
    shadows[original] = wj_ir_is_constant(at.ir, shadow, &constant) && !constant ? WJ_NONE : shadow;
    if (!polls)
        wj_copy_node(copier, original);
}

void wj_check_exit(wj_copier *copier, const wj_value *shadows) {
    complain_if(&(site){.ir = copier->ir, .exec = copier->exec}, WJ_PROBE_UNDEFINED_BRANCH,
                shadows[copier->block->exit.value]);
}
