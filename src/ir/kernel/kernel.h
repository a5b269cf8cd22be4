// The kernel IR: all the code that a kernel's entry can reach, as a control-flow graph of wave IR.
//
// Within a block, values are in SSA form already. Between blocks they pass through registers, so
// each dword that a block reads from a register is linked to the one definition that it sees.
//
//     block 0   SET_SCALAR 0 #4                     d1 = write of s4
//     block 1   @1 = GET_SCALAR #4      reads d2    d2 = phi of d1 and d3
//               SET_SCALAR (@1 + 1) #4              d3 = write of s4
//               branch to block 1
//
// A call is an edge to the function, and a return has an edge to each place that calls it.
#pragma once

#include "ir/liveness.h"

// Scalar registers, and after them vector registers. The checkers' shadows are left out.
enum { WJ_FIRST_VECTOR = WJ_SREG_SHADOWS, WJ_KERNEL_REGISTERS = WJ_FIRST_VECTOR + WJ_VREG_SHADOWS };

// An index into a kernel's definitions.
typedef uint32_t wj_def;
enum { WJ_ANY_VALUE = 1 }; // What an indexed write may have left. 0 stands for no definition.

typedef enum { WJ_DEF_ANY, WJ_DEF_START, WJ_DEF_PHI, WJ_DEF_WRITE } wj_def_kind;

typedef struct {
    uint8_t kind;
    uint16_t reg;
    uint32_t block;
    // For a phi, the first of its operands, which follow the block's predecessors. For a write of a
    // vector register, the definition that the other lanes keep.
    uint32_t earlier;
    wj_def same; // For a phi that turned out to have only one operand, that operand.
} wj_definition;

typedef struct {
    uint32_t *blocks;
    uint32_t count;
} wj_edges;

typedef struct {
    wj_place place;
    wj_block ir;
    bool owns_ir;
    uint32_t loop_end; // If a loop starts here, past the last of its blocks that lead back. Or 0.
    wj_edges predecessors, successors;
    uint32_t *first_dword; // By node, an index into `defs`. It has one more entry, for their total.
    wj_def *defs;          // What each dword of a register's read sees, and of a write makes.
    wj_def *at_start;      // By register, for those that are live there.
} wj_kernel_block;

// Where an indirect jump may go, from the offset just past it.
typedef struct {
    int64_t from;
    wj_place to;
} wj_jump;

typedef struct {
    // In reverse postorder. The first is empty and jumps to the entry, so that nothing precedes it.
    wj_kernel_block *blocks;
    uint32_t block_count;
    wj_definition *definitions;
    uint32_t definition_count;
    wj_def *operands;
    uint32_t operand_count;
} wj_kernel_ir;

// Gives NULL if no block starts there.
const wj_kernel_block *wj_kernel_block_at(const wj_kernel_ir *kernel, wj_place place);
void wj_kernel_ir_free(wj_kernel_ir *kernel);

static inline void wj_replace_ir(wj_kernel_block *block, wj_block made) {
    if (block->owns_ir)
        wj_block_free(&block->ir);
    block->ir = made;
    block->owns_ir = true;
}

static inline bool wj_same_place(wj_place a, wj_place b) {
    return a.offset == b.offset && a.mode == b.mode;
}
