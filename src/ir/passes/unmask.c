#include "ir/passes/unmask.h"

#include "ir/copy.h"
#include "ir/lane_use.h"
#include "ir/prune.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// What a vector register is known to hold.
typedef struct {
    wj_value value;
    bool in_every_lane; // Or only in the active ones.
} content;

typedef struct {
    wj_copier copier;
    uint8_t *uses;
    uint64_t *unneeded; // By node: the dwords of a write that nothing reads in inactive lanes.
    content contents[WJ_VECTOR_REGISTERS];
} rewriter;

static void find_unneeded(rewriter *r, wj_registers needed) {
    const wj_block *block = r->copier.block;
    for (unsigned i = block->node_count - 1; i > 0; i--) {
        const wj_node *node = &block->nodes[i];
        unsigned first = (unsigned)node->imm;
        if (node->op == WJ_OP_GET_VECTOR && r->uses[i] & WJ_EVERY_LANE)
            wj_registers_put(&needed, first, node->dwords, true);
        if (node->op != WJ_OP_SET_VECTOR || !(r->uses[node->arg[1]] & WJ_IS_ACTIVE))
            continue;
        for (unsigned dword = 0; dword < block->nodes[node->arg[0]].dwords; dword++)
            r->unneeded[i] |= (uint64_t)!wj_registers_any(&needed, first + dword, 1) << dword;
    }
}

static wj_value read_registers(rewriter *r, const wj_node *node, bool in_every_lane) {
    wj_builder *ir = r->copier.ir;
    wj_value whole = WJ_NONE;
    for (unsigned reg = (unsigned)node->imm; reg < node->imm + node->dwords; reg++) {
        content known = r->contents[reg];
        if (!known.value || (in_every_lane && !known.in_every_lane))
            known = (content){wj_ir_get_vector(ir, reg, 1), true};
        if (!r->copier.in_bracket)
            r->contents[reg] = known;
        whole = wj_ir_join(ir, whole, known.value);
    }
    return whole;
}

static void write_registers(rewriter *r, wj_value original) {
    wj_builder *ir = r->copier.ir;
    wj_node node = wj_renamed(&r->copier, original);
    bool under_exec = r->uses[r->copier.block->nodes[original].arg[1]] & WJ_IS_ACTIVE;
    for (unsigned dword = 0; dword < wj_ir_dwords(ir, node.arg[0]); dword++) {
        bool is_whole =
            r->unneeded[original] >> dword & 1 || wj_always_holds(wj_ir_node(ir, node.arg[1]));
        wj_value part = wj_ir_part(ir, node.arg[0], dword, 1);
        wj_ir_set_vector(ir, (unsigned)node.imm + dword, part, is_whole ? WJ_NONE : node.arg[1]);
        r->contents[node.imm + dword] =
            (content){is_whole || under_exec ? part : WJ_NONE, is_whole};
    }
}

// A carry comes by way of a mask, in which EXEC has cleared the inactive lanes.
static wj_value bare_carry(const rewriter *r, wj_value carry) {
    const wj_node *nodes = r->copier.block->nodes;
    wj_value at = carry;
    for (const wj_node *node = &nodes[at]; node->op != WJ_OP_CARRY_OUT; node = &nodes[at]) {
        bool is_first = r->uses[node->arg[0]] & WJ_IS_ACTIVE;
        if (node->op == WJ_OP_AND && (is_first || r->uses[node->arg[1]] & WJ_IS_ACTIVE))
            at = node->arg[is_first];
        else if (node->op == WJ_OP_LANE_BIT || node->op == WJ_OP_BALLOT)
            at = node->arg[0];
        else
            return carry;
    }
    return at;
}

static wj_node without_exec(const rewriter *r, wj_value original) {
    wj_node node = wj_renamed(&r->copier, original);
    if (node.op == WJ_OP_ADD_CARRY && !(r->uses[original] & WJ_EVERY_LANE))
        node.arg[2] = r->copier.copies[bare_carry(r, r->copier.block->nodes[original].arg[2])];
    return node;
}

// What is passed on may be uniform or constant, so the builder sees each use of it afresh.
static wj_value rebuild(wj_builder *ir, wj_node node) {
    if (node.op == WJ_OP_PART)
        return wj_ir_part(ir, node.arg[0], (unsigned)node.imm, node.dwords);
    return wj_ir_op(ir, node.op, node.arg[0], node.arg[1], node.arg[2], node.imm);
}

static wj_block rewrite(const wj_block *block, const wj_registers *needed_after) {
    rewriter r = {.copier = wj_copier_begin(block),
                  .uses = wj_lane_uses(block),
                  .unneeded = wj_allocate(block->node_count, sizeof(uint64_t))};
    find_unneeded(&r, *needed_after);
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        wj_op_kind kind = wj_op_kind_of(node->op);
        if (node->op == WJ_OP_GET_VECTOR)
            r.copier.copies[i] = read_registers(&r, node, r.uses[i] & WJ_EVERY_LANE);
        else if (node->op == WJ_OP_SET_VECTOR)
            write_registers(&r, i);
        else if (kind == WJ_KIND_INTEGER || (kind == WJ_KIND_LANES && node->op != WJ_OP_MATRIX))
            r.copier.copies[i] = rebuild(r.copier.ir, without_exec(&r, i));
        else
            wj_copy_node(&r.copier, i);
    }
    free(r.uses);
    free(r.unneeded);
    wj_block made = wj_copier_finish(&r.copier);
    wj_registers all;
    memset(&all, 0xff, sizeof all);
    wj_prune_vectors(&made, &all, &all, false);
    return made;
}

static wj_live live_after(const wj_kernel_block *block, const wj_live *before) {
    wj_live live = {0};
    for (unsigned i = 0; i < block->successors.count; i++)
        wj_live_add(&live, &before[block->successors.blocks[i]]);
    return live;
}

void wj_unmask(wj_kernel_ir *kernel) {
    wj_source *sources = wj_allocate(kernel->block_count, sizeof *sources);
    wj_live *before = wj_allocate(kernel->block_count, sizeof *before);
    for (unsigned i = 1; i < kernel->block_count; i++)
        sources[i] = wj_source_of(kernel->blocks[i].ir);
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned i = kernel->block_count - 1; i > 0; i--) {
            wj_live live = live_after(&kernel->blocks[i], before);
            wj_live_step_back(&live, &sources[i]);
            changed |= memcmp(&live, &before[i], sizeof live) != 0;
            before[i] = live;
        }
    }
    for (unsigned i = 1; i < kernel->block_count; i++) {
        wj_kernel_block *block = &kernel->blocks[i];
        wj_live live = live_after(block, before);
        wj_live_before_change(&live, sources[i].exec_change);
        wj_replace_ir(block, rewrite(&block->ir, &live.inactive));
    }
    free(before);
    free(sources);
}
