#include "ir/analysis/traits.h"

#include "ir/evaluate.h"
#include "ir/kernel/regions.h"

#include <stdlib.h>
#include <string.h>

enum {
    OF_CONTROL = WJ_DIFFERS | WJ_IS_LOADED,
    INHERITED = OF_CONTROL | WJ_IS_DATA | WJ_IS_SPILLED
};

typedef struct {
    const wj_kernel_ir *kernel;
    const wj_start_traits *start;
    wj_kernel_traits found;
    uint8_t *branches; // By block, the control flags of its exit that have been spread.
    bool changed;
} finder;

wj_traits wj_constant_traits(uint32_t value) {
    return (wj_traits){.most = value,
                       .zeros = value ? (uint8_t)__builtin_ctz(value) : 32,
                       .flags = WJ_IS_REACHED | WJ_IS_CONSTANT};
}

wj_traits wj_bounded_traits(uint32_t most, unsigned flags) {
    if (!most)
        return wj_constant_traits(0);
    return (wj_traits){.most = most, .flags = (uint8_t)(WJ_IS_REACHED | flags)};
}

wj_traits wj_parameter_traits(unsigned parameter) {
    wj_traits traits = wj_bounded_traits(UINT32_MAX, WJ_IS_DATA);
    traits.parameter = (uint16_t)parameter;
    return traits;
}

static uint64_t origin_of(finder *f, unsigned high_parameter) {
    wj_kernel_traits *found = &f->found;
    unsigned index = 0;
    while (index < found->origin_count && found->origins[index] != high_parameter - 1)
        index++;
    if (high_parameter % 2 == 0 || index == WJ_MAX_ORIGINS)
        return 0;
    found->origins[index] = (uint16_t)(high_parameter - 1);
    found->origin_count += index == found->origin_count;
    return UINT64_C(1) << index;
}

static bool is(const wj_traits *traits, uint32_t value) {
    return traits->flags & WJ_IS_CONSTANT && traits->most == value;
}

// `control` has the flags of what chooses between them.
static wj_traits either(wj_traits a, wj_traits b, unsigned control) {
    if (!a.flags || !b.flags)
        return a.flags ? a : b;
    if (b.flags & WJ_IS_CONSTANT && is(&a, b.most))
        return a;
    return (wj_traits){a.origins | b.origins, WJ_MAX(a.most, b.most),
                       a.parameter == b.parameter ? a.parameter : 0, WJ_MIN(a.zeros, b.zeros),
                       (uint8_t)(((a.flags | b.flags) & ~WJ_IS_CONSTANT) | (control & OF_CONTROL))};
}

static void bound(wj_traits *result, uint64_t most, unsigned zeros) {
    result->most = (uint32_t)WJ_MIN(most, UINT32_MAX);
    result->zeros = (uint8_t)WJ_MIN(zeros, 32);
}

// For one dword, or the low one of two.
static void bound_arithmetic(wj_op op, const wj_traits *a, const wj_traits *b, wj_traits *result) {
    unsigned fewest = WJ_MIN(a->zeros, b->zeros), count = b->most % 32;
    bool is_fixed = b->flags & WJ_IS_CONSTANT;
    switch (op) {
    case WJ_OP_ADD: bound(result, (uint64_t)a->most + b->most, fewest); break;
    case WJ_OP_SUB: bound(result, UINT32_MAX, fewest); break;
    case WJ_OP_MUL:
    case WJ_OP_MUL_WIDE_U: bound(result, (uint64_t)a->most * b->most, a->zeros + b->zeros); break;
    case WJ_OP_MIN_U: bound(result, WJ_MIN(a->most, b->most), fewest); break;
    case WJ_OP_MIN_S:
    case WJ_OP_MAX_S:
    case WJ_OP_MAX_U: bound(result, WJ_MAX(a->most, b->most), fewest); break;
    case WJ_OP_SHL:
        bound(result, is_fixed ? (uint64_t)a->most << count : UINT32_MAX,
              a->zeros + (is_fixed ? count : 0));
        break;
    default: break;
    }
}

static void bound_narrow(wj_op op, const wj_traits *a, const wj_traits *b, wj_traits *result) {
    unsigned count = b->flags & WJ_IS_CONSTANT ? b->most % 32 : 0;
    if (op == WJ_OP_SHR_U || (op == WJ_OP_SHR_S && a->most <= INT32_MAX))
        bound(result, a->most >> count, count ? a->zeros - WJ_MIN(a->zeros, count) : 0);
}

static wj_traits of_logic(wj_op op, const wj_traits *a, const wj_traits *b, wj_traits result) {
    result.origins = a->origins | b->origins;
    result.flags |= (a->flags | b->flags) & WJ_IS_MASK;
    if (op == WJ_OP_AND)
        bound(&result, WJ_MIN(a->most, b->most), WJ_MAX(a->zeros, b->zeros));
    else
        bound(&result, (uint64_t)a->most + b->most, WJ_MIN(a->zeros, b->zeros));
    if (op == WJ_OP_OR && (is(a, UINT32_MAX) || is(b, UINT32_MAX)))
        return wj_constant_traits(UINT32_MAX);
    return result;
}

// Every argument's traits, with a condition as one dword.
typedef struct {
    const wj_traits *of[WJ_MAX_ARGUMENTS];
    uint64_t constant[3];
    bool are_constant;
    unsigned flags;
} arguments;

static arguments arguments_of(const wj_kernel_block *block, const wj_node *node,
                              const wj_traits *all) {
    arguments found = {.are_constant = true};
    for (unsigned i = 0; i < WJ_MAX_ARGUMENTS; i++) {
        const wj_traits *of = found.of[i] = all + block->first_dword[node->arg[i]];
        unsigned dwords = block->ir.nodes[node->arg[i]].dwords;
        for (unsigned dword = 0; node->arg[i] && dword < WJ_MAX(dwords, 1U); dword++) {
            found.flags |= of[dword].flags & INHERITED;
            found.are_constant &= (of[dword].flags & WJ_IS_CONSTANT) != 0;
        }
        if (i < 3 && node->arg[i])
            found.constant[i] = of->most | (uint64_t)(dwords == 1 ? 0 : of[dwords > 0].most) << 32;
    }
    return found;
}

static wj_traits of_integer(const wj_block *ir, const wj_node *node, const arguments *given,
                            unsigned dword) {
    const wj_traits *a = given->of[0], *b = given->of[1], *c = given->of[2];
    unsigned first = ir->nodes[node->arg[0]].dwords;
    wj_traits result = wj_bounded_traits(UINT32_MAX, given->flags);
    if (node->op == WJ_OP_PART)
        return a[node->imm + dword];
    if (node->op == WJ_OP_PACK)
        return dword < first ? a[dword] : b[dword - first];
    if (given->are_constant)
        return wj_constant_traits(
            (uint32_t)(wj_evaluate(node->op, first != 1, given->constant[0], given->constant[1],
                                   given->constant[2], node->imm) >>
                       32 * dword));
    switch (node->op) {
    case WJ_OP_COMPARE:
        return node->imm == WJ_EQUAL && first == 1 && b->flags & WJ_IS_CONSTANT && b->most > a->most
                   ? wj_constant_traits(0)
                   : result;
    case WJ_OP_SELECT: return is(a, 0) ? c[dword] : either(b[dword], c[dword], a->flags);
    case WJ_OP_AND:
    case WJ_OP_OR:
    case WJ_OP_XOR: return of_logic(node->op, a + dword, b + dword, result);
    case WJ_OP_ADD:
    case WJ_OP_ADD_CARRY: result.origins = a[dword].origins | b[dword].origins; break;
    case WJ_OP_SUB:
    case WJ_OP_SUB_BORROW: result.origins = a[dword].origins; break;
    default: break;
    }
    if (!dword)
        bound_arithmetic(node->op, a, b, &result);
    if (first == 1)
        bound_narrow(node->op, a, b, &result);
    return result;
}

static wj_traits of_lanes(const wj_block *ir, const wj_node *node, const arguments *given) {
    wj_traits moved = *given->of[0];
    if (node->op != WJ_OP_READ_LANE && node->op != WJ_OP_GATHER_LANES)
        return wj_bounded_traits(UINT32_MAX,
                                 given->flags | (node->op == WJ_OP_BALLOT ? WJ_IS_MASK : 0));
    if (moved.flags & WJ_IS_CONSTANT)
        return moved;
    moved.flags |= given->flags;
    // A lane that is named is where a compiler keeps a scalar, such as a return address, among
    // others.
    if (ir->nodes[node->arg[1]].op != WJ_OP_CONSTANT)
        moved.flags |= WJ_IS_DATA;
    else if (moved.flags & WJ_IS_DATA)
        moved.flags = (uint8_t)((moved.flags & ~WJ_IS_DATA) | WJ_IS_SPILLED);
    return moved;
}

static bool is_pointer(const wj_traits *pair, unsigned parameter) {
    return parameter && pair[0].parameter == parameter && pair[1].parameter == parameter + 1;
}

// A kernel's arguments and its packet do not change while it runs, and compilers use the scalar
// cache only for other memory that does not. A load that bypasses the caches expects otherwise.
static wj_traits of_load(finder *f, const wj_node *node, const arguments *given, unsigned dword) {
    const wj_start_traits *start = f->start;
    bool has_base = node->arg[WJ_ARG_BASE] && node->access.space == WJ_SPACE_GLOBAL;
    bool of_arguments = has_base && is_pointer(given->of[WJ_ARG_BASE], start->arguments);
    bool of_packet = has_base && is_pointer(given->of[WJ_ARG_BASE], start->packet);
    int64_t offset = node->access.offset & ~3;
    if (node->uniform && of_arguments && offset >= 0 &&
        offset + node->access.bytes <= start->argument_bytes) {
        wj_traits traits = wj_parameter_traits(start->first_argument + offset / 4 + dword);
        traits.origins = origin_of(f, traits.parameter);
        return traits;
    }
    bool is_steady = (of_arguments || of_packet || node->uniform) && !node->access.is_explicit;
    bool is_short = node->access.bytes < 4 && !(node->access.flags & WJ_ACCESS_SIGNED);
    return wj_bounded_traits(is_short ? (1U << 8 * node->access.bytes) - 1 : UINT32_MAX,
                             given->flags | WJ_IS_DATA | (is_steady ? 0 : OF_CONTROL));
}

static wj_traits of_table(const wj_block *ir, const wj_node *node) {
    wj_traits traits = {0};
    for (unsigned lane = 0; lane < ir->lanes; lane++)
        traits = either(traits, wj_constant_traits(ir->tables[node->imm].lane[lane]), 0);
    return traits;
}

// A condition or a mask that is the same in all lanes stays a constant as it becomes the other.
static bool is_all_or_none(const wj_block *ir, const wj_node *node, const arguments *given) {
    unsigned bits = node->op == WJ_OP_BALLOT ? 64 : ir->lanes;
    return (node->op == WJ_OP_BALLOT || node->op == WJ_OP_LANE_BIT) && given->are_constant &&
           (!given->constant[0] || given->constant[0] == wj_low_bits(bits));
}

static wj_traits of_value(finder *f, const wj_kernel_block *block, unsigned index,
                          const arguments *given, unsigned dword) {
    const wj_node *node = &block->ir.nodes[index];
    wj_traits result = wj_bounded_traits(UINT32_MAX, given->flags);
    switch (node->op) {
    case WJ_OP_CONSTANT: return wj_constant_traits((uint32_t)(node->imm >> 32 * dword));
    case WJ_OP_PC: result.origins = origin_of(f, f->start->pc + dword); return result;
    case WJ_OP_LANE_CONSTANT: return of_table(&block->ir, node);
    case WJ_OP_GET_SCALAR:
    case WJ_OP_GET_VECTOR:
        return f->found.by_definition[block->defs[block->first_dword[index] + dword]];
    case WJ_OP_LOAD: return of_load(f, node, given, dword);
    case WJ_OP_ATOMIC:
    case WJ_OP_CLOCK: return wj_bounded_traits(UINT32_MAX, INHERITED);
    default: break;
    }
    if (is_all_or_none(&block->ir, node, given))
        return wj_constant_traits(given->of[0]->most);
    if (wj_op_kind_of(node->op) == WJ_KIND_LANES)
        return of_lanes(&block->ir, node, given);
    if (wj_op_kind_of(node->op) == WJ_KIND_INTEGER)
        result = of_integer(&block->ir, node, given, dword);
    return result.most ? result : wj_constant_traits(0);
}

static void define(finder *f, wj_def def, wj_traits traits) {
    if (!(traits.flags & WJ_IS_CONSTANT))
        traits.flags |= f->found.control[f->kernel->definitions[def].block];
    f->changed |= memcmp(&f->found.by_definition[def], &traits, sizeof traits) != 0;
    f->found.by_definition[def] = traits;
}

// What a register held before is seldom what a pointer that is written over it is made from.
static void visit_write(finder *f, wj_def def, wj_traits value, const wj_traits *mask) {
    wj_def earlier = f->kernel->definitions[def].earlier;
    if (mask && earlier && !is(mask, UINT32_MAX)) {
        uint64_t origins = value.origins;
        value = either(value, f->found.by_definition[earlier], mask->flags);
        value.origins = origins;
    }
    define(f, def, value);
}

// A bound that a later round raises is given up, so that the rounds come to an end.
static void visit_phi(finder *f, wj_def phi) {
    const wj_definition *definition = &f->kernel->definitions[phi];
    const wj_edges *before = &f->kernel->blocks[definition->block].predecessors;
    wj_traits old = f->found.by_definition[phi], traits = old;
    unsigned control = 0;
    for (unsigned i = 0; i < before->count; i++)
        control |= f->found.control[before->blocks[i]] | f->branches[before->blocks[i]];
    for (unsigned i = 0; i < before->count; i++)
        traits = either(
            traits, f->found.by_definition[f->kernel->operands[definition->earlier + i]], control);
    if (old.flags && traits.most > old.most)
        traits.most = UINT32_MAX;
    define(f, phi, traits);
}

static void visit_exit(finder *f, uint32_t index) {
    const wj_kernel_block *block = &f->kernel->blocks[index];
    const wj_traits *value = f->found.by_block[index] + block->first_dword[block->ir.exit.value];
    unsigned flags = block->ir.exit.kind == WJ_EXIT_INDIRECT ? WJ_DIFFERS
                     : block->ir.exit.kind == WJ_EXIT_BRANCH ? value->flags & OF_CONTROL
                                                             : 0;
    if (!(flags & ~f->branches[index]))
        return;
    f->changed = true;
    f->branches[index] |= flags;
    wj_block_range region = wj_region_of_branch(f->kernel, index);
    for (uint32_t i = region.first; i < region.end; i++)
        f->found.control[i] |= flags;
}

static void visit_block(finder *f, uint32_t index) {
    const wj_kernel_block *block = &f->kernel->blocks[index];
    wj_traits *all = f->found.by_block[index];
    for (unsigned reg = 0; reg < WJ_KERNEL_REGISTERS && block->predecessors.count > 1; reg++) {
        const wj_definition *definition = &f->kernel->definitions[block->at_start[reg]];
        if (definition->kind == WJ_DEF_PHI && definition->block == index)
            visit_phi(f, block->at_start[reg]);
    }
    for (unsigned i = 1; i < block->ir.node_count; i++) {
        const wj_node *node = &block->ir.nodes[i];
        arguments given = arguments_of(block, node, all);
        bool writes = node->op == WJ_OP_SET_SCALAR || node->op == WJ_OP_SET_VECTOR;
        for (unsigned dword = 0, at = block->first_dword[i]; at < block->first_dword[i + 1];
             dword++, at++) {
            if (writes)
                visit_write(f, block->defs[at], given.of[0][dword],
                            node->op == WJ_OP_SET_VECTOR ? given.of[1] : NULL);
            else
                all[at] = of_value(f, block, i, &given, dword);
        }
    }
    visit_exit(f, index);
}

static bool may_wait(const finder *f) {
    bool *leaves = wj_find_loop_exits(f->kernel), waits = false;
    for (uint32_t i = 1; i < f->kernel->block_count; i++)
        waits |= leaves[i] && f->branches[i] & WJ_IS_LOADED;
    free(leaves);
    return waits;
}

wj_kernel_traits wj_find_traits(const wj_kernel_ir *kernel, const wj_start_traits *start) {
    uint32_t count = kernel->block_count;
    finder f = {.kernel = kernel,
                .start = start,
                .found = {.by_definition = wj_allocate(kernel->definition_count, sizeof(wj_traits)),
                          .by_block = (wj_traits **)wj_allocate(count, sizeof(wj_traits *)),
                          .control = wj_allocate(count, 1)},
                .branches = wj_allocate(count, 1),
                .changed = true};
    for (uint32_t i = 0; i < count; i++) {
        const wj_kernel_block *block = &kernel->blocks[i];
        f.found.by_block[i] =
            wj_allocate(block->first_dword[block->ir.node_count] + 1, sizeof(wj_traits));
    }
    for (wj_def def = 0; def < kernel->definition_count; def++) {
        if (kernel->definitions[def].kind != WJ_DEF_START)
            continue;
        wj_traits *traits = &f.found.by_definition[def];
        *traits = start->registers[kernel->definitions[def].reg];
        traits->origins = origin_of(&f, traits->parameter);
    }
    while (f.changed) {
        f.changed = false;
        for (uint32_t i = 1; i < count; i++)
            if (kernel->blocks[i].predecessors.count)
                visit_block(&f, i);
    }
    f.found.may_wait = may_wait(&f);
    free(f.branches);
    return f.found;
}

void wj_kernel_traits_free(wj_kernel_traits *traits, const wj_kernel_ir *kernel) {
    for (uint32_t i = 0; i < kernel->block_count; i++)
        free(traits->by_block[i]);
    free((void *)traits->by_block);
    free(traits->by_definition);
    free(traits->control);
}
