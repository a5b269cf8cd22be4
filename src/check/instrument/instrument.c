#include "check/instrument/instrument.h"

#include "check/init/taint.h"
#include "check/instrument/bounding.h"
#include "check/instrument/covering.h"
#include "check/looks/lines.h"
#include "check/waitcnt/waitcnt.h"
#include "isa/flow.h"
#include "util/util.h"

#include <stdlib.h>

// One probe covers a block, unless the counts have to be right at each access.
static void watch_waits(wj_pass_state *p) {
    wj_builder *ir = p->copy.ir;
    bool exact = p->code->watches & WJ_WATCH_IN_FLIGHT, issues = exact;
    wj_instruction in;
    for (; wj_pass_decode(p, p->covered, &in); p->covered += 4U * in.word_count) {
        if (exact && p->covered != p->offset && wj_changes_counters(&in))
            break;
        issues |= wj_leaves_work_pending(&in);
    }
    wj_value state =
        wj_ir_binary(ir, WJ_OP_OR, wj_ir_get_scalar(ir, WJ_SREG_PENDING, 1), wj_ir_u32(ir, issues));
    wj_probe probe = {WJ_PROBE_WAITS, .is_idle = !exact, .bytes = p->covered - p->offset};
    wj_ir_set_scalar(ir, WJ_SREG_PENDING, wj_ir_probe(ir, probe, state, p->copy.exec));
}

static void tell(wj_pass_state *p, wj_probe probe, wj_value detail) {
    wj_ir_probe(p->copy.ir, probe, wj_ir_u32(p->copy.ir, 1), detail);
}

static void begin_instruction(wj_pass_state *p, const wj_instruction *in) {
    unsigned watches = p->code->watches;
    if (watches & WJ_WATCH_PROFILE && !p->offset)
        tell(p, (wj_probe){WJ_PROBE_EXECUTION, .bytes = p->copy.block->bytes}, p->copy.exec);
    if (watches & WJ_WATCH_SUSPECTS && !p->offset)
        tell(p, (wj_probe){WJ_PROBE_HAZARDS, .bytes = p->copy.block->bytes}, p->copy.exec);
    if (watches & WJ_CHECK_NAN)
        tell(p, (wj_probe){WJ_PROBE_STEP, .is_idle = false}, WJ_NONE);
    if (watches & WJ_WATCH_LINES && wj_printed_lines_at(p->code->identity, p->code->pc + p->offset))
        tell(p, (wj_probe){WJ_PROBE_PRINT, .is_idle = false}, p->exec);
    if (watches & WJ_CHECK_WAITCNT && p->offset == p->covered)
        watch_waits(p);
    if (watches & WJ_CHECK_RACE && wj_drains_stores(in))
        tell(p, (wj_probe){WJ_PROBE_DRAIN, .is_idle = true}, WJ_NONE);
    if (watches & WJ_CHECK_RACE && wj_invalidates_caches(in))
        tell(p, (wj_probe){WJ_PROBE_REFRESH, .is_idle = false}, WJ_NONE);
}

static void end_instruction(wj_pass_state *p, const wj_instruction *in) {
    wj_exit exit = p->copy.block->exit;
    if (p->code->watches & WJ_WATCH_COVERAGE)
        wj_cover_end(p, in);
    if (!(p->code->watches & (WJ_ANY_CHECK | WJ_WATCH_CALLS)))
        return;
    if (p->code->watches & WJ_CHECK_RACE && exit.kind == WJ_EXIT_BARRIER &&
        p->offset + 4U * in->word_count == p->copy.block->bytes)
        tell(p, (wj_probe){WJ_PROBE_BARRIER, .is_idle = false}, WJ_NONE);
    else if (in->opcode == WJ_S_TRAP && exit.kind == WJ_EXIT_TRAP)
        tell(p, (wj_probe){WJ_PROBE_TRAP, .is_idle = false}, p->exec);
    else if (wj_is_call(in))
        tell(p, (wj_probe){WJ_PROBE_CALL, .bytes = 4U * in->word_count},
             wj_ir_get_scalar(p->copy.ir, WJ_SREG_STACK_POINTER, 1));
    else if (in->opcode == WJ_S_SETPC_B64 && exit.kind == WJ_EXIT_INDIRECT)
        tell(p, (wj_probe){WJ_PROBE_RETURN, .is_idle = false}, p->copy.copies[exit.value]);
}

// Most blocks need nothing for the checks that cost least.
static bool needs_probes(const wj_block *block, unsigned watches) {
    wj_exit_kind exit = block->exit.kind;
    return watches & ~(WJ_CHECK_MEMORY | WJ_CHECK_HAZARD | WJ_WATCH_CALLS) ||
           (watches && (exit == WJ_EXIT_INDIRECT || exit == WJ_EXIT_JUMP || exit == WJ_EXIT_TRAP));
}

wj_block wj_instrument(wj_block block, const wj_watched_code *code) {
    if (!needs_probes(&block, code->watches))
        return block;
    wj_pass_state p = {wj_copier_begin(&block), code, .offset = 0};
    wj_value *shadows =
        code->watches & WJ_CHECK_INIT ? wj_allocate(block.node_count, sizeof *shadows) : NULL;
    wj_instruction in;
    bool is_decoded = false;
    for (unsigned i = 1; i < block.node_count; i++) {
        const wj_node *node = &block.nodes[i];
        if (node->op == WJ_OP_INSTRUCTION && is_decoded)
            end_instruction(&p, &in);
        if (code->watches & WJ_WATCH_BOUNDS && wj_op_accesses(node->op))
            wj_watch_bounds(&p, wj_renamed(&p.copy, (wj_value)i));
        if (shadows)
            wj_copy_with_shadow(&p.copy, shadows, (wj_value)i);
        else
            wj_copy_node(&p.copy, (wj_value)i);
        if (node->op != WJ_OP_INSTRUCTION)
            continue;
        bool follows_new_mask = is_decoded && wj_writes_exec(&in);
        p.offset = (uint32_t)node->imm;
        p.exec = wj_pass_exec(&p);
        if ((is_decoded = wj_pass_decode(&p, p.offset, &in)))
            begin_instruction(&p, &in);
        if (is_decoded && code->watches & WJ_WATCH_COVERAGE)
            wj_cover_start(&p, &in, follows_new_mask);
    }
    if (is_decoded)
        end_instruction(&p, &in);
    if (shadows)
        wj_check_exit(&p.copy, shadows);
    wj_block instrumented = wj_copier_finish(&p.copy);
    free(shadows);
    wj_block_free(&block);
    return instrumented;
}
