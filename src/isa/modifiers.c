// Reads the modifiers of vector instructions: VOP3's, SDWA's, DPP's and those of packed forms.
#include "isa/table.h"

enum { OP_SEL_DESTINATION = 3, FIRST_SCALE = 3, SDWA_DWORD = 6 };

static const struct {
    uint16_t first, last;
    wj_dpp_kind kind;
    uint8_t first_argument;
} dpp_controls[] = {
    {0x000, 0x0ff, WJ_DPP_QUAD_PERM, 0},   {0x101, 0x10f, WJ_DPP_ROW_SHL, 1},
    {0x111, 0x11f, WJ_DPP_ROW_SHR, 1},     {0x121, 0x12f, WJ_DPP_ROW_ROR, 1},
    {0x130, 0x130, WJ_DPP_WAVE_SHL, 1},    {0x134, 0x134, WJ_DPP_WAVE_ROL, 1},
    {0x138, 0x138, WJ_DPP_WAVE_SHR, 1},    {0x13c, 0x13c, WJ_DPP_WAVE_ROR, 1},
    {0x140, 0x140, WJ_DPP_ROW_MIRROR, 0},  {0x141, 0x141, WJ_DPP_ROW_HALF_MIRROR, 0},
    {0x142, 0x142, WJ_DPP_ROW_BCAST15, 0}, {0x143, 0x143, WJ_DPP_ROW_BCAST31, 0},
    {0x150, 0x15f, WJ_DPP_ROW_SHARE, 0},   {0x160, 0x16f, WJ_DPP_ROW_XMASK, 0},
};

static bool is_float(wj_data_type type) {
    return type == WJ_DATA_F16 || type == WJ_DATA_BF16 || type == WJ_DATA_F32 ||
           type == WJ_DATA_F64 || type == WJ_DATA_PK_F16 || type == WJ_DATA_PK_BF16 ||
           type == WJ_DATA_PK_F32;
}

static bool has_bit(const wj_instruction *instruction, wj_field_name field, unsigned bit) {
    return wj_read_field(instruction, field) >> bit & 1;
}

static bool target_has_dpp(wj_target target, wj_dpp_kind kind) {
    bool crosses_rows = (kind >= WJ_DPP_WAVE_SHL && kind <= WJ_DPP_WAVE_ROR) ||
                        kind == WJ_DPP_ROW_BCAST15 || kind == WJ_DPP_ROW_BCAST31;
    const wj_target_facts *facts = &wj_facts[target];
    if (kind == WJ_DPP_ROW_SHARE)
        return facts->dpp_row_share || facts->dpp_row_newbcast;
    if (kind == WJ_DPP_ROW_XMASK)
        return facts->dpp_row_share;
    return !crosses_rows || facts->dpp_across_rows;
}

static bool read_dpp(wj_instruction *instruction) {
    wj_dpp *dpp = &instruction->dpp;
    unsigned control = wj_read_field(instruction, WJ_FIELD_DPP_CONTROL);
    for (size_t i = 0; i < WJ_COUNT(dpp_controls); i++) {
        if (control >= dpp_controls[i].first && control <= dpp_controls[i].last) {
            dpp->kind = dpp_controls[i].kind;
            dpp->argument = control - dpp_controls[i].first + dpp_controls[i].first_argument;
        }
    }
    dpp->row_mask = wj_read_field(instruction, WJ_FIELD_ROW_MASK);
    dpp->bank_mask = wj_read_field(instruction, WJ_FIELD_BANK_MASK);
    dpp->bound_ctrl = wj_read_field(instruction, WJ_FIELD_BOUND_CTRL);
    // The double-precision unit can only broadcast within a row.
    bool wide_result =
        instruction->dst[0].kind == WJ_OPERAND_VGPR && instruction->dst[0].dwords > 1;
    if ((wide_result || instruction->src[0].dwords > 1) && dpp->kind != WJ_DPP_ROW_SHARE)
        return false;
    return dpp->kind != WJ_DPP_NONE && target_has_dpp(instruction->target, dpp->kind);
}

static bool read_lane_controls(wj_instruction *instruction, const wj_row *row) {
    wj_dpp *dpp = &instruction->dpp;
    dpp->fetch_inactive = wj_read_field(instruction, WJ_FIELD_FETCH_INACTIVE);
    if (row->flags & WJ_ROW_LANE_CONTROLS) {
        dpp->fetch_inactive = has_bit(instruction, WJ_FIELD_OP_SEL, 0);
        dpp->bound_ctrl = has_bit(instruction, WJ_FIELD_OP_SEL, 1);
    }
    if (wj_has_field(instruction, WJ_FIELD_DPP_LANES)) {
        dpp->kind = WJ_DPP_OCTET_PERM;
        dpp->argument = wj_read_field(instruction, WJ_FIELD_DPP_LANES);
        dpp->row_mask = dpp->bank_mask = 0xf;
        dpp->bound_ctrl = true;
    }
    return !wj_has_field(instruction, WJ_FIELD_DPP_CONTROL) || read_dpp(instruction);
}

static bool is_high_half(const wj_instruction *instruction, const wj_row *row,
                         const wj_operand *operand, unsigned bit) {
    bool chooses = wj_facts[instruction->target].true16 || row->flags & WJ_ROW_OP_SEL;
    return chooses && wj_is_16_bit(operand->type) && has_bit(instruction, WJ_FIELD_OP_SEL, bit);
}

static bool read_sdwa_select(const wj_instruction *instruction, wj_field_name field,
                             wj_operand *operand) {
    unsigned select = wj_read_field(instruction, field);
    operand->select = select >= SDWA_DWORD ? WJ_SELECT_DWORD : WJ_SELECT_BYTE0 + select;
    return select <= SDWA_DWORD;
}

static bool read_source_modifiers(wj_instruction *instruction, const wj_row *row, unsigned slot) {
    wj_operand *source = &instruction->src[slot];
    if (row->flags & WJ_ROW_LANE_CONTROLS) // Clang 15 sets `abs` along with bound_ctrl.
        return true;
    source->neg = wj_read_field(instruction, WJ_FIELD_NEG0 + slot);
    source->abs = wj_read_field(instruction, WJ_FIELD_ABS0 + slot);
    if (row->flags & WJ_ROW_BYTE_SOURCE) {
        if (slot == 0)
            source->select = WJ_SELECT_BYTE0 + wj_read_field(instruction, WJ_FIELD_SOURCE_BYTE);
    } else if (!(row->flags & WJ_ROW_BYTE_RESULT) && is_high_half(instruction, row, source, slot)) {
        source->select = WJ_SELECT_WORD1;
    }
    if (slot < 2 && wj_has_field(instruction, WJ_FIELD_SELECT0)) {
        source->sext = wj_read_field(instruction, WJ_FIELD_SEXT0 + slot);
        if (!read_sdwa_select(instruction, WJ_FIELD_SELECT0 + slot, source))
            return false;
        if (source->type == WJ_DATA_PK_F16)
            return !source->sext && !source->neg && !source->abs;
    }
    bool takes_float_modifiers = is_float(source->type) || (row->flags & WJ_ROW_FLOAT_MODIFIERS &&
                                                            source->type != WJ_DATA_MASK);
    if (source->type >= WJ_DATA_PK_BF16 && source->type <= WJ_DATA_PK_F32)
        source->neg_hi = source->neg;
    return takes_float_modifiers ? !source->sext : !source->neg && !source->abs;
}

static void read_packed_modifiers(wj_instruction *instruction, const wj_row *row, unsigned slot) {
    wj_operand *source = &instruction->src[slot];
    bool op_sel = has_bit(instruction, WJ_FIELD_OP_SEL, slot);
    bool neg_hi = has_bit(instruction, WJ_FIELD_NEG_HI, slot);
    bool neg_lo = has_bit(instruction, WJ_FIELD_NEG_LO, slot);
    *(row->flags & WJ_ROW_SIGNS && slot < 2 ? &source->sext : &source->neg) = neg_lo;
    if (row->flags & WJ_ROW_MIX) {
        source->abs = neg_hi;
        if (source->type == WJ_DATA_F16)
            source->select = op_sel ? WJ_SELECT_WORD1 : WJ_SELECT_WORD0;
        return;
    }
    *(source->type == WJ_DATA_F32 ? &source->abs : &source->neg_hi) = neg_hi;
    bool is_dot_factor = slot < 2 && instruction->source_count == 3;
    if (row->flags & WJ_ROW_OP_SEL || is_dot_factor) {
        source->half[0] = op_sel;
        source->half[1] = has_bit(instruction, WJ_FIELD_OP_SEL_HI, slot);
    }
}

static void read_matrix_modifiers(wj_instruction *instruction, const wj_row *row) {
    instruction->matrix.cbsz = wj_read_field(instruction, WJ_FIELD_CBSZ);
    instruction->matrix.abid = wj_read_field(instruction, WJ_FIELD_ABID);
    instruction->matrix.index_key = wj_read_field(instruction, WJ_FIELD_INDEX_KEY);
    bool negates = row->flags & WJ_ROW_NEGATES;
    instruction->matrix.blgp = negates ? 0 : wj_read_field(instruction, WJ_FIELD_BLGP);
    for (unsigned slot = 0; slot < 3; slot++) {
        wj_operand *source = &instruction->src[slot];
        *(row->flags & WJ_ROW_SIGNS && slot < 2 ? &source->sext : &source->neg) =
            has_bit(instruction, negates ? WJ_FIELD_BLGP : WJ_FIELD_NEG_LO, slot);
        *(slot < 2 ? &source->neg_hi : &source->abs) = has_bit(instruction, WJ_FIELD_NEG_HI, slot);
    }
    for (unsigned i = 0; i < 2 && wj_has_field(instruction, WJ_FIELD_SCALE0); i++)
        instruction->src[FIRST_SCALE + i].select =
            WJ_SELECT_BYTE0 + wj_read_field(instruction, WJ_FIELD_SCALE_BYTE0 + i);
    if (row->flags & WJ_ROW_OP_SEL) {
        bool high = has_bit(instruction, WJ_FIELD_OP_SEL, 2);
        instruction->dst[0].select = high ? WJ_SELECT_WORD1 : WJ_SELECT_WORD0;
        instruction->dst[0].unused = WJ_UNUSED_PRESERVE;
        instruction->src[2].select = instruction->dst[0].select;
    }
}

static void select_result_half(const wj_instruction *instruction, const wj_row *row,
                               wj_operand *result) {
    bool high = result->select == WJ_SELECT_WORD1 || row->flags & WJ_ROW_HIGH_HALF ||
                is_high_half(instruction, row, result, OP_SEL_DESTINATION);
    result->select = high ? WJ_SELECT_WORD1 : WJ_SELECT_WORD0;
    bool is_sdwa = wj_has_field(instruction, WJ_FIELD_DST_SELECT);
    bool keeps_rest = (wj_facts[instruction->target].keeps_other_half && !is_sdwa) ||
                      row->flags & (WJ_ROW_OP_SEL | WJ_ROW_KEEPS_HALF);
    if (keeps_rest && result->kind == WJ_OPERAND_VGPR)
        result->unused = WJ_UNUSED_PRESERVE;
}

// An accumulator that the text does not show is the part of the register that the result goes to.
static void match_hidden_sources(wj_instruction *instruction, const wj_row *row) {
    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        if (!spec->is_destination && spec->field == WJ_FIELD_VDST && wj_is_16_bit(spec->type))
            instruction->src[spec->slot].select = instruction->dst[0].select;
    }
}

static bool read_destination_modifiers(wj_instruction *instruction, const wj_row *row) {
    wj_operand *result = &instruction->dst[0];
    if (wj_has_field(instruction, WJ_FIELD_DST_SELECT) && !(row->flags & WJ_ROW_WHOLE_RESULT)) {
        unsigned unused = wj_read_field(instruction, WJ_FIELD_DST_UNUSED);
        if (!read_sdwa_select(instruction, WJ_FIELD_DST_SELECT, result) ||
            unused > WJ_UNUSED_PRESERVE)
            return false;
        if (result->select != WJ_SELECT_DWORD) {
            result->unused = unused;
            return true;
        }
    }
    if (row->flags & WJ_ROW_BYTE_RESULT) {
        result->select = WJ_SELECT_BYTE0 + wj_read_field(instruction, WJ_FIELD_RESULT_BYTE);
        result->unused = WJ_UNUSED_PRESERVE;
    }
    for (unsigned i = 0; i < instruction->destination_count; i++) {
        if (wj_is_16_bit(instruction->dst[i].type))
            select_result_half(instruction, row, &instruction->dst[i]);
    }
    match_hidden_sources(instruction, row);
    return true;
}

// The bits of op_sel that decoding has turned into something.
static unsigned op_sel_used(const wj_instruction *instruction, const wj_row *row) {
    enum { FIRST_TWO = 3, LAST_TWO = 12 };
    bool has_byte =
        row->flags & WJ_ROW_BYTE_SOURCE && wj_has_field(instruction, WJ_FIELD_SOURCE_BYTE);
    unsigned used = (has_byte || row->flags & WJ_ROW_LANE_CONTROLS ? FIRST_TWO : 0) |
                    (row->flags & WJ_ROW_BYTE_RESULT ? LAST_TWO : 0) |
                    (instruction->dst[0].select == WJ_SELECT_WORD1) << OP_SEL_DESTINATION;
    for (unsigned slot = 0; slot < 3; slot++) {
        const wj_operand *source = &instruction->src[slot];
        bool is_absent = source->kind == WJ_OPERAND_NONE;
        bool is_high = source->select == WJ_SELECT_WORD1 || source->half[0];
        used |= (is_absent || is_high || row->flags & WJ_ROW_MIX) << slot;
    }
    return used;
}

// op_sel_hi is never stray: where it has no use, assemblers have set it either way. WMMA ignores
// all of op_sel that it has no use for, in AMD's captures from a W7900 and an R9700.
static bool has_stray_modifier(const wj_instruction *instruction, const wj_row *row) {
    bool stray = row->flags & WJ_ROW_SIGNS && wj_read_field(instruction, WJ_FIELD_NEG_HI);
    if (row->family != WJ_FAMILY_MATRIX)
        stray |= wj_read_field(instruction, WJ_FIELD_OP_SEL) & ~op_sel_used(instruction, row);
    for (const wj_row_operand *spec = row->operands; spec < row->operands + row->operand_count;
         spec++)
        if (spec->hidden && !spec->is_destination && spec->slot == 2)
            stray |= wj_read_field(instruction, WJ_FIELD_NEG2) ||
                     wj_read_field(instruction, WJ_FIELD_ABS2);
    return stray;
}

static bool read_modifiers(wj_instruction *instruction, const wj_row *row) {
    instruction->clamp = wj_read_field(instruction, WJ_FIELD_CLAMP);
    instruction->omod = wj_read_field(instruction, WJ_FIELD_OMOD);
    bool may_clamp = row->flags & WJ_ROW_CLAMP || wj_has_field(instruction, WJ_FIELD_DST_SELECT);
    if ((instruction->clamp && !may_clamp) || (instruction->omod && !(row->flags & WJ_ROW_OMOD)))
        return false;
    if (row->family == WJ_FAMILY_MATRIX) {
        read_matrix_modifiers(instruction, row);
        return true;
    }
    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        if (spec->is_destination || spec->hidden)
            continue;
        if (row->family == WJ_FAMILY_PACKED)
            read_packed_modifiers(instruction, row, spec->slot);
        else if (!read_source_modifiers(instruction, row, spec->slot))
            return false;
    }
    return read_lane_controls(instruction, row) && read_destination_modifiers(instruction, row);
}

bool wj_decode_modifiers(wj_instruction *instruction, const wj_row *row) {
    bool is_legal = read_modifiers(instruction, row);
    instruction->has_stray_modifier |= has_stray_modifier(instruction, row);
    return is_legal;
}
