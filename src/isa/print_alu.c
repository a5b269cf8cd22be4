// Prints the modifiers of vector arithmetic.
#include "isa/text.h"

static const char select_names[][8] = {"DWORD",  "BYTE_0", "BYTE_1", "BYTE_2",
                                       "BYTE_3", "WORD_0", "WORD_1"};

static void print_bits(wj_text *text, const char *name, unsigned bits, unsigned count,
                       unsigned usual) {
    if (((bits ^ usual) & wj_low_bits(count)) == 0)
        return;
    wj_text_add(text, " %s:", name);
    for (unsigned i = 0; i < count; i++)
        wj_text_add(text, "%c%u", i ? ',' : '[', bits >> i & 1);
    wj_text_add(text, "]");
}

static void print_sdwa(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    static const char unused_names[][12] = {"PAD", "SEXT", "PRESERVE"};
    if (instruction->source_count == 0)
        return;
    if (wj_has_field(instruction, WJ_FIELD_DST_SELECT) && !(row->flags & WJ_ROW_WHOLE_RESULT)) {
        // Decoding folds away the choices that make no difference, so these come from the bits.
        unsigned select = wj_read_field(instruction, WJ_FIELD_DST_SELECT);
        wj_text_add(text, " dst_sel:%s dst_unused:UNUSED_%s",
                    select_names[(select + 1) % WJ_COUNT(select_names)],
                    unused_names[wj_read_field(instruction, WJ_FIELD_DST_UNUSED)]);
    }
    for (unsigned i = 0; i < instruction->source_count && i < 2; i++)
        wj_text_add(text, " src%u_sel:%s", i, select_names[instruction->src[i].select]);
}

static void print_dpp(wj_text *text, const wj_dpp *dpp) {
    static const struct {
        char name[16];
        bool has_number;
    } controls[] = {
        [WJ_DPP_QUAD_PERM] = {"quad_perm:[", false},
        [WJ_DPP_ROW_SHL] = {"row_shl", true},
        [WJ_DPP_ROW_SHR] = {"row_shr", true},
        [WJ_DPP_ROW_ROR] = {"row_ror", true},
        [WJ_DPP_WAVE_SHL] = {"wave_shl", true},
        [WJ_DPP_WAVE_ROL] = {"wave_rol", true},
        [WJ_DPP_WAVE_SHR] = {"wave_shr", true},
        [WJ_DPP_WAVE_ROR] = {"wave_ror", true},
        [WJ_DPP_ROW_MIRROR] = {"row_mirror", false},
        [WJ_DPP_ROW_HALF_MIRROR] = {"row_half_mirror", false},
        [WJ_DPP_ROW_BCAST15] = {"row_bcast:15", false},
        [WJ_DPP_ROW_BCAST31] = {"row_bcast:31", false},
        [WJ_DPP_ROW_SHARE] = {"row_share", true},
        [WJ_DPP_ROW_XMASK] = {"row_xmask", true},
    };
    bool has_old_name = dpp->kind == WJ_DPP_ROW_SHARE && wj_facts[text->target].dpp_row_newbcast;
    wj_text_add(text, " %s", has_old_name ? "row_newbcast" : controls[dpp->kind].name);
    if (controls[dpp->kind].has_number)
        wj_text_add(text, ":%u", dpp->argument);
    if (dpp->kind == WJ_DPP_QUAD_PERM) {
        wj_print_quad(text, dpp->argument);
        wj_text_add(text, "]");
    }
    wj_text_add(text, " row_mask:0x%x bank_mask:0x%x%s", dpp->row_mask, dpp->bank_mask,
                dpp->bound_ctrl ? " bound_ctrl:1" : "");
}

static void print_lane_controls(wj_text *text, const wj_dpp *dpp) {
    if (dpp->kind == WJ_DPP_OCTET_PERM) {
        for (unsigned i = 0; i < 8; i++)
            wj_text_add(text, "%s%u", i ? "," : " dpp8:[",
                        (unsigned)wj_field(dpp->argument, 3 * i, 3));
        wj_text_add(text, "]");
    } else if (dpp->kind != WJ_DPP_NONE) {
        print_dpp(text, dpp);
    } else if (wj_facts[text->target].fetch_inactive) {
        print_bits(text, "op_sel", dpp->fetch_inactive | dpp->bound_ctrl << 1, 2, 0);
        return;
    } else {
        wj_print_number(text, "bound_ctrl", dpp->bound_ctrl);
    }
    wj_print_number(text, "fi", dpp->fetch_inactive);
}

static void print_negations(wj_text *text, const wj_instruction *instruction, const char *name) {
    unsigned count = WJ_MIN(instruction->source_count, 3), low = 0, high = 0;
    for (unsigned i = 0; i < count; i++) {
        const wj_operand *source = &instruction->src[i];
        low |= (source->neg || source->sext) << i;
        high |= (source->neg_hi || source->abs) << i;
    }
    print_bits(text, name, low, count, 0);
    print_bits(text, "neg_hi", high, count, 0);
}

static void print_packed(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    bool mix = row->flags & WJ_ROW_MIX;
    unsigned count = instruction->source_count, low = 0, high = 0;
    for (unsigned i = 0; i < count; i++) {
        const wj_operand *source = &instruction->src[i];
        low |= source->half[0] << i;
        high |= (mix ? source->type == WJ_DATA_F16 : source->half[1]) << i;
    }
    if (mix || row->flags & WJ_ROW_OP_SEL) { // LLVM has no syntax for the halves of bytes.
        print_bits(text, "op_sel",
                   mix ? (unsigned)wj_read_field(instruction, WJ_FIELD_OP_SEL) : low, count, 0);
        print_bits(text, "op_sel_hi", high, count, mix ? 0 : ~0u);
    }
    if (!mix && instruction->destination_count)
        print_negations(text, instruction, "neg_lo");
}

static void print_matrix(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    if (wj_has_field(instruction, WJ_FIELD_SCALE0)) {
        unsigned a = instruction->src[3].select - WJ_SELECT_BYTE0;
        unsigned b = instruction->src[4].select - WJ_SELECT_BYTE0;
        print_bits(text, "op_sel", (a & 1) | (b & 1) << 1, 3, 0);
        print_bits(text, "op_sel_hi", a >> 1 | (b & 2), 3, ~0u);
    }
    if (row->flags & WJ_ROW_OP_SEL) { // Only the last bit of op_sel has a meaning.
        unsigned unused = wj_read_field(instruction, WJ_FIELD_OP_SEL) & 3;
        print_bits(text, "op_sel", unused | (instruction->dst[0].select == WJ_SELECT_WORD1) << 2, 3,
                   0);
        print_bits(text, "op_sel_hi", wj_read_field(instruction, WJ_FIELD_OP_SEL_HI), 3, ~0u);
    }
    wj_print_number(text, "cbsz", instruction->matrix.cbsz);
    wj_print_number(text, "abid", instruction->matrix.abid);
    wj_print_number(text, "blgp", instruction->matrix.blgp);
    wj_print_number(text, "index_key", instruction->matrix.index_key);
    print_negations(text, instruction, row->flags & WJ_ROW_NEGATES ? "neg" : "neg_lo");
}

static unsigned selected_byte(const wj_operand *operand) {
    bool is_byte = operand->select >= WJ_SELECT_BYTE0 && operand->select <= WJ_SELECT_BYTE3;
    return is_byte ? operand->select - WJ_SELECT_BYTE0 : 0;
}

static bool shows_op_sel(const wj_instruction *instruction, const wj_row *row) {
    if (row->flags & WJ_ROW_BYTE_SOURCE)
        return wj_has_field(instruction, WJ_FIELD_SOURCE_BYTE);
    if (!wj_facts[instruction->target].true16)
        return row->flags & (WJ_ROW_OP_SEL | WJ_ROW_BYTE_RESULT);
    bool has_halves = false;
    for (unsigned i = 0; i < row->operand_count; i++)
        has_halves |= wj_is_16_bit(row->operands[i].type);
    return has_halves && row->operands[1].reading != WJ_READ_SCALAR_SOURCE &&
           instruction->src[2].type != WJ_DATA_MASK;
}

// Bits that choose nothing are shown too, so this goes by the words. The result's bit comes last.
static void print_op_sel(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    if (wj_facts[text->target].byte_sel && row->flags & (WJ_ROW_BYTE_SOURCE | WJ_ROW_BYTE_RESULT)) {
        wj_print_number(text, "byte_sel",
                        selected_byte(instruction->dst) | selected_byte(instruction->src));
    } else if (shows_op_sel(instruction, row)) {
        unsigned bits = wj_read_field(instruction, WJ_FIELD_OP_SEL);
        unsigned count = row->flags & WJ_ROW_BYTE_RESULT ? 3 : WJ_MIN(instruction->source_count, 3);
        if (row->operands[1].type >= WJ_DATA_PK_I16 && wj_facts[text->target].true16)
            bits &= ~3u;
        if (row->family == WJ_FAMILY_COMPARE)
            bits &= 3;
        bool omits_result = row->family == WJ_FAMILY_COMPARE &&
                            (instruction->dpp.kind || row->flags & WJ_ROW_WRITES_EXEC);
        print_bits(text, "op_sel", wj_field(bits, 0, count) | bits >> 3 << count,
                   count + !omits_result, 0);
    }
}

void wj_print_alu_modifiers(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    static const char omod_names[][6] = {"", "mul:2", "mul:4", "div:2"};
    unsigned truth_table = row->family == WJ_FAMILY_VALU ? instruction->src[3].value : 0;
    if (truth_table)
        wj_text_add(text, truth_table <= 10 ? " bitop3:%u" : " bitop3:0x%x", truth_table);
    if (row->family == WJ_FAMILY_PACKED)
        print_packed(text, instruction, row);
    else if (row->family == WJ_FAMILY_MATRIX)
        print_matrix(text, instruction, row);
    else if (wj_has_field(instruction, WJ_FIELD_OP_SEL))
        print_op_sel(text, instruction, row);
    wj_print_flag(text, "clamp", instruction->clamp);
    wj_print_flag(text, omod_names[instruction->omod], instruction->omod);
    if (wj_has_field(instruction, WJ_FIELD_SELECT0))
        print_sdwa(text, instruction, row);
    print_lane_controls(text, &instruction->dpp);
}
