#include "compiler/ptx/reach.h"

#include "compiler/ptx/matrix.h"
#include "ir/kernel/calls.h"
#include "ir/kernel/ssa.h"
#include "ir/lift.h"
#include "ir/passes/unindex.h"
#include "ir/passes/unmask.h"
#include "util/util.h"

#include <search.h>
#include <stdlib.h>

// The driver takes a minute to compile this much.
static const wj_kernel_size largest = {.blocks = 4000, .bytes = 256 << 10};

typedef struct {
    const wj_ptx_request *request;
    wj_ptx_code code;
    void *sources; // A tsearch tree.
} lifter;

typedef struct {
    wj_place place;
    wj_source source;
} placed_source;

static wj_block lift_at_most(const lifter *l, wj_place place, unsigned instructions) {
    bool is_mapped = place.offset >= l->code.first && place.offset < l->code.end;
    return wj_lift_at_most(instructions, l->request->target, l->request->lanes, place.mode,
                           l->code.words + (is_mapped ? place.offset / 4 : 0),
                           is_mapped ? (size_t)(l->code.end - place.offset) / 4 : 0);
}

static unsigned instructions_within(const wj_block *ir, uint64_t bytes) {
    unsigned count = 0;
    for (unsigned i = 1; i < ir->node_count; i++)
        count += ir->nodes[i].op == WJ_OP_INSTRUCTION && ir->nodes[i].imm < bytes;
    return count;
}

// A block that has run out of room just after reading the program counter ends before that instead.
static wj_block lift_whole(const lifter *l, wj_place place) {
    enum { GETPC_BYTES = 4, ADDRESS_BYTES = 24 };
    wj_block ir = lift_at_most(l, place, WJ_BLOCK_INSTRUCTIONS);
    bool falls_through = ir.exit.kind == WJ_EXIT_JUMP && ir.exit.target == (int32_t)ir.bytes;
    for (const wj_node *node = ir.nodes; falls_through && node < ir.nodes + ir.node_count; node++) {
        if (node->op == WJ_OP_PC && node->imm > GETPC_BYTES &&
            ir.bytes - node->imm < ADDRESS_BYTES) {
            unsigned count = instructions_within(&ir, node->imm - GETPC_BYTES);
            wj_block_free(&ir);
            return lift_at_most(l, place, count);
        }
    }
    return ir;
}

static int compare_places(const void *left, const void *right) {
    const wj_place *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->mode > b->mode) - (a->mode < b->mode);
}

static const wj_source *source_at(void *context, wj_place place) {
    lifter *l = context;
    placed_source **found = (placed_source **)tfind(&place, &l->sources, compare_places);
    if (found)
        return &(*found)->source;
    placed_source *made = wj_allocate(1, sizeof *made);
    *made = (placed_source){place, wj_source_of(lift_whole(l, place))};
    wj_require_memory(tsearch(made, &l->sources, compare_places));
    return &made->source;
}

static wj_block lift(void *context, wj_place place, uint32_t bytes) {
    return lift_at_most(context, place, instructions_within(&source_at(context, place)->ir, bytes));
}

static void free_source(void *each) {
    wj_block_free(&((placed_source *)each)->source.ir);
    free(each);
}

static const char *problem_with(const wj_block *ir, const wj_node *node) {
    static const char *const splits = "it splits a barrier around a branch, or counts its arrivals";
    switch (node->op) {
    case WJ_OP_WAVE_SYNC: return "it uses global wave sync";
    case WJ_OP_ARRIVALS: return splits;
    case WJ_OP_GET_SCALAR: return node->imm == WJ_SREG_BARRIER ? splits : NULL;
    case WJ_OP_SET_SCALAR:
        if (node->imm == WJ_SREG_MODE && ir->nodes[node->arg[0]].op != WJ_OP_CONSTANT)
            return "it sets the MODE register from a variable";
        return node->imm == WJ_SREG_BARRIER && ir->exit.kind != WJ_EXIT_BARRIER ? splits : NULL;
    case WJ_OP_MATRIX:
        if (node->matrix.summation)
            return "it sums products under --numerics silicon";
        return wj_ptx_has_matrix(node->matrix) ? NULL
                                               : "it has a sparse, scaled or 6-bit matrix product";
    default:
        return wj_op_accesses(node->op) && node->access.flags & WJ_ACCESS_FORMATTED
                   ? "it has a formatted buffer access"
                   : NULL;
    }
}

static const char *find_problem(const wj_kernel_ir *kernel) {
    for (const wj_kernel_block *block = kernel->blocks + 1;
         block < kernel->blocks + kernel->block_count; block++) {
        for (unsigned i = 1; i < block->ir.node_count; i++) {
            const char *problem = problem_with(&block->ir, &block->ir.nodes[i]);
            if (problem)
                return problem;
        }
    }
    return NULL;
}

const char *wj_ptx_lift_kernel(const wj_ptx_request *request, wj_ptx_code code,
                               wj_kernel_ir *kernel, bool *has_untraced_call) {
    lifter l = {request, code, NULL};
    wj_program program = {source_at, lift, &l};
    uint32_t mode = request->setup.mode;
    wj_jumps jumps;
    *kernel = (wj_kernel_ir){0};
    bool fits =
        wj_find_jumps(program, mode, code.first_code, code.end_of_code, largest.blocks, &jumps) &&
        wj_find_control_flow(kernel, program, mode, jumps, largest);
    fits = fits && wj_unindex(kernel, request->vector_registers);
    const char *problem = fits ? find_problem(kernel) : "it is too large";
    if (!problem) {
        wj_unmask(kernel);
        wj_make_ssa(kernel);
    }
    *has_untraced_call = jumps.has_untraced_call;
    free(jumps.list);
    tdestroy(l.sources, free_source);
    return problem;
}
