// What the parts of the instrumenting pass share.
#pragma once

#include "ir/copy.h"
#include "isa/isa.h"

typedef struct {
    unsigned watches; // A set of wj_watch_flag.
    wj_target target;
    uint64_t identity; // Of the code object, if bounds are watched.
    uint64_t pc;
    const uint32_t *words;
    size_t count; // They may go on past the block.
} wj_watched_code;

typedef struct {
    wj_copier copy;
    const wj_watched_code *code;
    uint32_t offset;  // Of the instruction that is being copied.
    uint32_t covered; // The bytes that waitcnt probes cover so far.
    wj_value exec;    // As that instruction found it.
} wj_pass_state;

static inline bool wj_pass_decode(const wj_pass_state *p, uint32_t offset, wj_instruction *in) {
    const wj_block *block = p->copy.block;
    return offset < block->bytes &&
           wj_decode(p->code->target, block->lanes, p->code->words + offset / 4,
                     (block->bytes - offset) / 4, in);
}

static inline wj_value wj_pass_exec(const wj_pass_state *p) {
    return wj_ir_get_scalar(p->copy.ir, WJ_SREG_EXEC, p->copy.block->lanes / 32);
}

static inline wj_value wj_has_lanes(wj_builder *ir, wj_value mask) {
    return wj_ir_compare(ir, mask, WJ_LESS | WJ_GREATER, wj_ir_like(ir, mask, 0));
}
