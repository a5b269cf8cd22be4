// Inverts each modifier bit of each row, in each form of each family. The block must then differ,
// as it also does when the instruction fails by name, unless the table below says why not.
#include "ir/lift.h"

#include "blocks.h"
#include "isa/table.h"

#include <regex.h>
#include <string.h>

enum { MODE_WITH_OMOD = 0x100, ROW_SHR_1 = 0x111, ROW_SHARE_1 = 0x151, ANY_TRUTH_TABLE = 0x96 };

#define FIELD(name) [WJ_FIELD_##name] = #name
static const char *const modifier_names[WJ_FIELD_COUNT] = {
    FIELD(NEG0),        FIELD(NEG1),
    FIELD(NEG2),        FIELD(ABS0),
    FIELD(ABS1),        FIELD(ABS2),
    FIELD(CLAMP),       FIELD(OMOD),
    FIELD(OP_SEL),      FIELD(OP_SEL_HI),
    FIELD(NEG_LO),      FIELD(NEG_HI),
    FIELD(STRAY),       FIELD(SELECT0),
    FIELD(SELECT1),     FIELD(SEXT0),
    FIELD(SEXT1),       FIELD(DST_SELECT),
    FIELD(DST_UNUSED),  FIELD(DPP_LANES),
    FIELD(BOUND_CTRL),  FIELD(FETCH_INACTIVE),
    FIELD(BANK_MASK),   FIELD(CBSZ),
    FIELD(ABID),        FIELD(BLGP),
    FIELD(INDEX_KEY),   FIELD(SCALE_BYTE0),
    FIELD(SCALE_BYTE1), FIELD(TFE),
    FIELD(GDS),         FIELD(LDS),
    FIELD(IDXEN),       FIELD(OFFEN),
    FIELD(DMASK),       FIELD(DIM),
    FIELD(LAYERED),     FIELD(UNORM),
    FIELD(A16),         FIELD(D16),
};

// Patterns for "FIELD.BIT mnemonic". docs/errata.md has the sources.
static const char *const without_effect[] = {
    // Nothing is computed, or the result does not depend on the sources.
    " (v_nop|v_pipeflush|v_clrexcp|ds_nop|v_mfma_ld_scale_b32|v_cmpx?_(f|t|tru)_.*)$",
    // An integer result that is always in range, a comparison, or RDNA's float dot products.
    "^(CLAMP|OMOD).* v_(cvt_(flr_|rpi_|norm_|pk_|pknorm_|pkaccum_)?[iu][0-9]+_f|frexp_exp)",
    "^CLAMP.* v_((pk_)?(min|max|med)3?_[iu]|cmpx?_|dot2_f32)",
    // Only floats are negated. A sum is not, in the instructions whose neg_lo gives signs.
    "^NEG_(LO|HI).* v_(pk_.*[iub]16|dot[248]_[iu]32_[iu][0-9]|accvgpr)",
    "^NEG_(LO|HI).[01] v_dot4_f32",
    "^NEG_LO.2 v_(dot[48]|wmma)_i32",
    "^NEG_(LO|HI).2 v_wmma_f32_.*8$", // AMD's captures show no effect.
    "^(NEG|ABS)[0-2].* v_permlane",
    // There are no halves to choose.
    "^OP_SEL_HI.* v_(accvgpr|pk_mov|wmma|swmmac)",
    "^OP_SEL_HI.2 v_dot",
    "^OP_SEL\\..* v_wmma",
    "^OP_SEL\\.[01] v_permlane.*swap",
    // These take only the selection of their source from SDWA.
    "^(DST_|SEXT).* v_cvt_(pk_)?f32_(fp|bf)8",
    // f64 has no broadcast. Sparse instructions choose among fewer sets of indices than would fit.
    "^(CBSZ|ABID).* v_(mfma_f64|smfmac)",
    "^INDEX_KEY.* v_swmmac",
    // The bit only repeats what the opcode says.
    "^(GDS.0 ds_gws|LDS.0 buffer_store_lds)",
};

static struct {
    regex_t pattern;
    unsigned uses;
} excuses[WJ_COUNT(without_effect)];
static unsigned tried, unexplained;

typedef struct {
    uint32_t word[WJ_MAX_INSTRUCTION_WORDS];
} code;

static unsigned width_of(const wj_form *form, wj_field_name name) {
    const wj_field_layout *field = &form->fields[name];
    return field->parts[0].width + field->parts[1].width + field->parts[2].width;
}

// Bits that identify the form stay as they are.
static code inverted(code words, const wj_form *form, wj_field_name name, unsigned bits) {
    const wj_field_layout *field = &form->fields[name];
    for (size_t part = 0; part < WJ_COUNT(field->parts); part++) {
        for (unsigned i = 0; i < field->parts[part].width; i++, bits >>= 1) {
            unsigned at = field->parts[part].first + i;
            uint32_t fixed = at / 32 < WJ_MATCHED_WORDS ? form->mask[at / 32] : 0;
            words.word[at / 32] ^= (bits & 1) << at % 32 & ~fixed;
        }
    }
    return words;
}

// With no modifier that the form can do without, and a different register for each source.
static code plain(wj_target target, const wj_form *form, const wj_row *row, unsigned opcode) {
    unsigned values[WJ_FIELD_COUNT] = {
        [WJ_FIELD_OPCODE] = opcode,
        [WJ_FIELD_SRC0] = 256 + 32,
        [WJ_FIELD_SRC1] = 256 + 64,
        [WJ_FIELD_SRC2] = 256 + 96,
        [WJ_FIELD_SCALE0] = 256 + 1,
        [WJ_FIELD_SCALE1] = 256 + 2,
        [WJ_FIELD_OP_SEL_HI] = 7,
        [WJ_FIELD_ROW_MASK] = 15,
        [WJ_FIELD_BANK_MASK] = 15,
        [WJ_FIELD_IMM] = ANY_TRUTH_TABLE,
        [WJ_FIELD_DPP_CONTROL] = wj_target_in(target, WJ_GROUP_CDNA1) ? ROW_SHR_1 : ROW_SHARE_1,
    };
    bool has_pair =
        row->opcode == WJ_IMAGE_ATOMIC_CMPSWAP || row->opcode == WJ_IMAGE_ATOMIC_FCMPSWAP;
    values[WJ_FIELD_DMASK] = has_pair ? 3 : 1;
    if (row->opcode == WJ_V_PK_FMAC_F16) // Its SDWA form works only on whole dwords.
        values[WJ_FIELD_SELECT0] = values[WJ_FIELD_SELECT1] = 6;
    for (const wj_row_operand *spec = row->operands; spec < row->operands + row->operand_count;
         spec++)
        if (!spec->is_destination &&
            (spec->type == WJ_DATA_MASK || spec->reading == WJ_READ_SCALAR_SOURCE))
            values[spec->field] = 4;
    code words = {{form->match[0], form->match[1], form->match[2]}};
    for (unsigned name = 0; name < WJ_FIELD_COUNT; name++)
        words = inverted(words, form, name, values[name]);
    return words;
}

static bool are_same(const wj_block *a, const wj_block *b) {
    bool same = a->node_count == b->node_count && a->table_count == b->table_count &&
                a->exit.kind == b->exit.kind;
    for (unsigned i = 1; same && i < a->node_count; i++)
        same = a->nodes[i].op == b->nodes[i].op && a->nodes[i].imm == b->nodes[i].imm &&
               memcmp(a->nodes[i].arg, b->nodes[i].arg, sizeof a->nodes[i].arg) == 0;
    return same && (!a->table_count ||
                    memcmp(a->tables, b->tables, a->table_count * sizeof *a->tables) == 0);
}

static bool is_for_an_absent_source(const wj_instruction *in, wj_field_name name, unsigned bit) {
    if (name >= WJ_FIELD_NEG0 && name <= WJ_FIELD_ABS2)
        return (name - WJ_FIELD_NEG0) % 3 >= in->source_count;
    if (name >= WJ_FIELD_SELECT0 && name <= WJ_FIELD_SEXT1)
        return (name - WJ_FIELD_SELECT0) % 2 >= in->source_count;
    return name >= WJ_FIELD_OP_SEL && name <= WJ_FIELD_NEG_HI && bit < 3 && bit >= in->source_count;
}

static void explain(const wj_instruction *in, wj_field_name name, unsigned bit) {
    char text[WJ_DISASSEMBLY_SIZE];
    (void)snprintf(text, sizeof text, "%s.%u %s", modifier_names[name], bit,
                   wj_opcode_name(in->opcode));
    for (size_t i = 0; i < WJ_COUNT(excuses); i++) {
        if (regexec(&excuses[i].pattern, text, 0, NULL, 0) == 0) {
            excuses[i].uses++;
            return;
        }
    }
    print_error("%s ignores %s%s\n", wj_target_name(in->target), text, wj_forms[in->form].suffix);
    unexplained++;
}

static void try_row(wj_target target, const wj_form *form, const wj_row *row, unsigned opcode) {
    unsigned lanes = wj_facts[target].wave32 ? 32 : 64;
    code words = plain(target, form, row, opcode);
    wj_instruction in;
    assert_true(wj_decode(target, lanes, words.word, WJ_COUNT(words.word), &in));
    wj_block before =
        wj_lift_at_most(1, target, lanes, MODE_WITH_OMOD, words.word, WJ_COUNT(words.word));
    if (before.exit.kind == WJ_EXIT_UNSUPPORTED)
        fail_msg("%s%s is refused with no modifier", wj_opcode_name(in.opcode), form->suffix);
    for (unsigned name = 0; name < WJ_FIELD_COUNT; name++) {
        unsigned width = modifier_names[name] ? WJ_MIN(width_of(form, name), 6) : 0;
        for (unsigned bit = 0; bit < width; bit++) {
            code other = inverted(words, form, name, 1U << bit);
            wj_block after =
                wj_lift_at_most(1, target, lanes, MODE_WITH_OMOD, other.word, WJ_COUNT(other.word));
            if (are_same(&before, &after) && !is_for_an_absent_source(&in, name, bit))
                explain(&in, name, bit);
            wj_block_free(&after);
            tried++;
        }
    }
    wj_block_free(&before);
}

static void try_form(wj_target target, const wj_form *form) {
    for (unsigned opcode = 0; opcode < 1U << width_of(form, WJ_FIELD_OPCODE); opcode++) {
        unsigned number = wj_row_index[form->first_index + opcode];
        const wj_row *row = &wj_rows[number];
        if (number && row->family >= WJ_FAMILY_VALU && wj_has_meaning(row->opcode))
            try_row(target, form, row, opcode);
    }
}

static void no_modifier_is_ignored_without_a_reason(void **state) {
    (void)state;
    for (size_t i = 0; i < WJ_COUNT(excuses); i++)
        assert_int_equal(regcomp(&excuses[i].pattern, without_effect[i], REG_EXTENDED | REG_NOSUB),
                         0);
    unsigned form = 0; // The later chips of a family share the forms of the first.
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++)
        for (; form < wj_targets[target].end_form; form++)
            try_form(target, &wj_forms[form]);
    assert_int_equal(unexplained, 0);
    assert_true(tried > 100000);
    for (size_t i = 0; i < WJ_COUNT(excuses); i++) {
        if (!excuses[i].uses)
            fail_msg("nothing needs %s", without_effect[i]);
        regfree(&excuses[i].pattern);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_modifier_is_ignored_without_a_reason)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
