#include "check/instrument/covering.h"

#include "isa/flow.h"

static void probe_if(wj_pass_state *p, wj_probe_kind kind, uint32_t number, wj_value condition) {
    wj_builder *ir = p->copy.ir;
    wj_ir_probe(ir, (wj_probe){kind, .is_idle = true, .bytes = number}, wj_one_if(ir, condition),
                WJ_NONE);
}

// Code counts only if some lane runs it, but every wave comes to its end.
void wj_cover_start(wj_pass_state *p, const wj_instruction *in, bool follows_new_mask) {
    wj_builder *ir = p->copy.ir;
    bool ends = in->opcode == WJ_S_ENDPGM;
    if (!p->offset || follows_new_mask || ends)
        probe_if(p, WJ_PROBE_COVERAGE, p->copy.block->bytes - p->offset,
                 ends ? wj_ir_bool(ir, true) : wj_has_lanes(ir, p->exec));
}

void wj_cover_end(wj_pass_state *p, const wj_instruction *in) {
    wj_builder *ir = p->copy.ir;
    wj_instruction next;
    // A block may be cut anywhere, and the kind of a branch must not depend on that.
    size_t after_words = p->offset / 4 + in->word_count;
    bool has_next = after_words < p->code->count &&
                    wj_decode(p->code->target, p->copy.block->lanes, p->code->words + after_words,
                              p->code->count - after_words, &next);
    wj_branch_kind kind = wj_branch_kind_of(in, has_next ? &next : NULL);
    wj_exit exit = p->copy.block->exit;
    wj_value outcomes[2];
    if (kind == WJ_BRANCH_OF_LANES) {
        wj_value after = wj_pass_exec(p);
        outcomes[0] = wj_has_lanes(ir, after);
        outcomes[1] = wj_has_lanes(ir, wj_ir_binary(ir, WJ_OP_AND, p->exec, wj_ir_not(ir, after)));
    } else if (kind == WJ_BRANCH_OF_WAVES) {
        // The lifter may have found that it always goes one way.
        wj_value jumps = exit.kind == WJ_EXIT_BRANCH
                             ? p->copy.copies[exit.value]
                             : wj_ir_bool(ir, exit.target != (int32_t)p->copy.block->bytes);
        wj_value runs = wj_has_lanes(ir, p->exec);
        outcomes[0] = wj_ir_binary(ir, WJ_OP_AND, runs, wj_ir_not(ir, jumps));
        outcomes[1] = wj_ir_binary(ir, WJ_OP_AND, runs, jumps);
    }
    for (unsigned way = 0; kind != WJ_NO_BRANCH && way < 2; way++)
        probe_if(p, WJ_PROBE_OUTCOME, way, outcomes[way]);
}
