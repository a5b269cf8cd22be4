#include "check/instrument/instrument.h"

#include "check/init/taint.h"
#include "check/records.h"
#include "check/waitcnt/waitcnt.h"
#include "util/util.h"

#include <stdlib.h>

typedef struct {
    wj_copier copy;
    unsigned watches;
    wj_target target;
    const uint32_t *words;
    uint32_t covered; // The bytes that waitcnt probes cover so far.
} pass;

static bool decode(const pass *p, uint32_t offset, wj_instruction *in) {
    const wj_block *block = p->copy.block;
    return offset < block->bytes && wj_decode(p->target, block->lanes, p->words + offset / 4,
                                              (block->bytes - offset) / 4, in);
}

// One probe covers a block, unless the counts have to be right at each access to LDS.
static void watch_waits(pass *p, uint32_t offset) {
    wj_builder *ir = p->copy.ir;
    bool exact = p->watches & WJ_WATCH_LDS_WRITES, issues = false;
    wj_instruction in;
    for (; decode(p, p->covered, &in); p->covered += 4U * in.word_count) {
        if (exact && p->covered != offset && wj_changes_counters(&in))
            break;
        issues |= wj_leaves_work_pending(&in);
    }
    wj_value state =
        wj_ir_binary(ir, WJ_OP_OR, wj_ir_get_scalar(ir, WJ_SREG_PENDING, 1), wj_ir_u32(ir, issues));
    wj_probe probe = {WJ_PROBE_WAITS, .is_idle = !exact, .bytes = p->covered - offset};
    wj_ir_set_scalar(ir, WJ_SREG_PENDING, wj_ir_probe(ir, probe, state, p->copy.exec));
}

static void watch_instruction(pass *p, uint32_t offset) {
    wj_builder *ir = p->copy.ir;
    wj_value always = wj_ir_u32(ir, 1);
    wj_instruction in;
    if (!decode(p, offset, &in))
        return;
    if (p->watches & WJ_WATCH_PROFILE && !offset)
        wj_ir_probe(ir, (wj_probe){WJ_PROBE_EXECUTION, .bytes = p->copy.block->bytes}, always,
                    p->copy.exec);
    if (p->watches & WJ_CHECK_WAITCNT && offset == p->covered)
        watch_waits(p, offset);
    if (!(p->watches & WJ_CHECK_RACE))
        return;
    if (wj_drains_stores(&in))
        wj_ir_probe(ir, (wj_probe){WJ_PROBE_DRAIN, .is_idle = true}, always, WJ_NONE);
    if (wj_invalidates_caches(&in))
        wj_ir_probe(ir, (wj_probe){WJ_PROBE_REFRESH, .is_idle = false}, always, WJ_NONE);
}

wj_block wj_instrument(wj_block block, unsigned watches, wj_target target, const uint32_t *words) {
    if (!(watches & ~WJ_CHECK_MEMORY))
        return block;
    pass p = {wj_copier_begin(&block), watches, target, words, 0};
    wj_value *shadows =
        watches & WJ_CHECK_INIT ? wj_allocate(block.node_count, sizeof *shadows) : NULL;
    for (unsigned i = 1; i < block.node_count; i++) {
        if (shadows)
            wj_copy_with_shadow(&p.copy, shadows, (wj_value)i);
        else
            wj_copy_node(&p.copy, (wj_value)i);
        if (block.nodes[i].op == WJ_OP_INSTRUCTION)
            watch_instruction(&p, (uint32_t)block.nodes[i].imm);
    }
    if (shadows)
        wj_check_exit(&p.copy, shadows);
    wj_block instrumented = wj_copier_finish(&p.copy);
    free(shadows);
    wj_block_free(&block);
    return instrumented;
}
