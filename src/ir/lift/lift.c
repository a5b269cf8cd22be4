// Decodes a block's instructions and hands each to its meaning.
#include "ir/lift.h"

#include "ir/lift/operands.h"
#include "util/log.h"
#include "util/util.h"

#include <pthread.h>
#include <string.h>

static const wj_meaning *meanings[WJ_OPCODE_COUNT];

static void index_meanings(void) {
    static const wj_meaning *const tables[] = {WJ_FAMILY_TABLES NULL};
    for (const wj_meaning *const *table = tables; *table; table++) {
        for (const wj_meaning *meaning = *table; meaning->lift; meaning++) {
            if (meanings[meaning->opcode])
                wj_fatal("internal error: %s has two meanings", wj_opcode_name(meaning->opcode));
            meanings[meaning->opcode] = meaning;
        }
    }
}

static const wj_meaning *meaning_of(wj_opcode opcode) {
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    pthread_once(&indexed, index_meanings);
    return meanings[opcode];
}

bool wj_has_meaning(wj_opcode opcode) {
    return meaning_of(opcode);
}

// gfx12's v_s_rcp_f32 and its kin count too.
static bool is_scalar(const wj_instruction *in) {
    const wj_operand *result = &in->dst[0];
    bool is_float = result->type == WJ_DATA_F16 || result->type == WJ_DATA_F32;
    return in->family <= WJ_FAMILY_SMEM || (result->kind == WJ_OPERAND_SGPR && is_float);
}

static wj_value compute(wj_lifter *l, const wj_meaning *meaning, const wj_value *raw, bool packed,
                        unsigned half) {
    wj_value sources[WJ_MAX_SOURCES] = {WJ_NONE};
    for (unsigned i = 0; i < WJ_MAX_SOURCES; i++)
        if (raw[i])
            sources[i] = packed ? wj_prepare_element(l, &l->in->src[i], raw[i], half)
                                : wj_prepare_source(l, &l->in->src[i], raw[i]);
    return meaning->lift(l, sources, meaning->argument);
}

// Gives what remains to be written to dst[0].
static wj_value evaluate(wj_lifter *l, const wj_instruction *in) {
    const wj_meaning *meaning = meaning_of(in->opcode);
    l->in = in;
    l->untaken = wj_modifiers_of(in);
    if (!meaning)
        return wj_unsupported(l);
    bool fetch =
        !meaning->own_operands && in->family != WJ_FAMILY_SMEM && in->family < WJ_FAMILY_MATRIX;
    wj_value raw[WJ_MAX_SOURCES] = {WJ_NONE};
    l->mask = is_scalar(in) ? wj_ir_bool(l->ir, true) : wj_op1(l, WJ_OP_LANE_BIT, wj_exec_bits(l));
    for (unsigned i = 0; fetch && i < in->source_count; i++)
        raw[i] = wj_read_raw(l, &in->src[i]);
    if (raw[0] && in->dpp.kind != WJ_DPP_NONE)
        raw[0] = wj_apply_dpp(l, raw[0]);

    bool packed = fetch && wj_element_type(in->dst[0].type) != in->dst[0].type;
    wj_value result = meaning->lift_both ? meaning->lift_both(l, raw, meaning->argument) : WJ_NONE;
    if (result)
        return result;
    result = compute(l, meaning, raw, packed, 0);
    if (result && packed)
        result = wj_join_elements(l, &in->dst[0], result, compute(l, meaning, raw, true, 1));
    return result;
}

static void commit(wj_lifter *l, const wj_instruction *in, wj_value result) {
    l->in = in;
    if (result)
        wj_write(l, &in->dst[0], result);
    if (l->untaken)
        wj_unsupported(l);
}

static bool reads_register(const wj_instruction *in, const wj_operand *written) {
    for (unsigned i = 0; i < in->source_count; i++)
        if (in->src[i].kind == written->kind && in->src[i].reg == written->reg)
            return true;
    return false;
}

// A result that is written at once can go straight into its register.
static void lift_pair(wj_lifter *l, const wj_instruction *x) {
    wj_instruction y;
    wj_decode_second(x, &y);
    const wj_instruction *first = reads_register(&y, &x->dst[0]) ? &y : x;
    const wj_instruction *second = first == x ? &y : x;
    bool crossed = reads_register(second, &first->dst[0]);
    wj_value result = evaluate(l, first);
    if (!crossed)
        commit(l, first, result);
    commit(l, second, evaluate(l, second));
    if (crossed)
        commit(l, first, result);
    l->in = x;
}

static void lift_next(wj_lifter *l, const uint32_t *words, size_t word_count) {
    wj_instruction in;
    // Padding tells an instruction that runs past the mapping from an illegal one.
    uint32_t padded[WJ_MAX_INSTRUCTION_WORDS] = {0};
    if (word_count)
        memcpy(padded, words, WJ_MIN(sizeof padded, word_count * sizeof *words));
    bool legal = wj_decode(l->target, l->lanes, padded, WJ_COUNT(padded), &in);
    bool mapped = word_count >= (legal ? in.word_count : 1U);

    // All the vector instructions of a block run under the EXEC that it began with.
    if (legal && l->wrote_exec && !is_scalar(&in)) {
        wj_end_block(l, WJ_EXIT_JUMP, WJ_NONE, 0);
        return;
    }
    wj_ir_effect(l->ir, WJ_OP_INSTRUCTION, WJ_NONE, l->next);
    if (!mapped || !legal) {
        wj_end_block(l, mapped ? WJ_EXIT_ILLEGAL : WJ_EXIT_UNMAPPED, WJ_NONE, 0);
        return;
    }
    l->next += in.word_count * (uint32_t)sizeof *words;
    if (in.dual)
        lift_pair(l, &in);
    else if (is_scalar(&in) || !wj_mode_has(l, WJ_MODE_SKIP_VECTORS))
        commit(l, &in, evaluate(l, &in));
    l->in = NULL;
}

wj_block wj_lift(wj_target target, unsigned lanes, uint32_t mode, const uint32_t *words,
                 size_t word_count) {
    return wj_lift_at_most(WJ_BLOCK_INSTRUCTIONS, target, lanes, mode, words, word_count);
}

wj_block wj_lift_at_most(unsigned instructions, wj_target target, unsigned lanes, uint32_t mode,
                         const uint32_t *words, size_t word_count) {
    wj_lifter l = {.ir = wj_ir_begin(lanes),
                   .target = target,
                   .facts = &wj_facts[target],
                   .lanes = lanes,
                   .mode = mode,
                   .indexable = 0xf};
    wj_ir_assume_scalar(l.ir, WJ_SREG_MODE, wj_ir_u32(l.ir, mode));
    for (unsigned count = 0; !l.ended; count++) {
        size_t done = l.next / sizeof *words;
        if (count == instructions || wj_ir_node_count(l.ir) > WJ_BLOCK_NODE_BUDGET)
            wj_end_block(&l, WJ_EXIT_JUMP, WJ_NONE, 0);
        else
            lift_next(&l, done ? words + done : words, word_count - done);
    }
    l.exit.mode = l.mode;
    return wj_ir_finish(l.ir, l.exit, l.next);
}
