// Reads the modifiers of vector instructions: VOP3's, SDWA's, DPP's and those of packed forms.
#include "isa/constants.h"
#include "isa/table.h"

enum { OP_SEL_DESTINATION = 1 << 3, SDWA_DWORD = 6 };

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
    {0x150, 0x15f, WJ_DPP_ROW_SHARE, 0},
};

static bool is_float(wj_data_type type) {
    return type == WJ_DATA_F16 || type == WJ_DATA_F32 || type == WJ_DATA_F64 ||
           type == WJ_DATA_PK_F16;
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
    if (instruction->dst[0].dwords > 1 || instruction->src[0].dwords > 1)
        return dpp->kind == WJ_DPP_ROW_SHARE;
    return dpp->kind != WJ_DPP_NONE;
}

static bool read_sdwa_select(const wj_instruction *instruction, wj_field_name field,
                             wj_operand *operand) {
    unsigned select = wj_read_field(instruction, field);
    operand->select = select >= SDWA_DWORD ? WJ_SELECT_DWORD : WJ_SELECT_BYTE0 + select;
    return select <= SDWA_DWORD;
}

static bool read_source_modifiers(wj_instruction *instruction, const wj_row *row, unsigned slot) {
    wj_operand *source = &instruction->src[slot];
    source->neg = wj_read_field(instruction, WJ_FIELD_NEG0 + slot);
    source->abs = wj_read_field(instruction, WJ_FIELD_ABS0 + slot);
    if (row->flags & WJ_ROW_OP_SEL && wj_read_field(instruction, WJ_FIELD_OP_SEL) >> slot & 1)
        source->select = WJ_SELECT_WORD1;
    if (slot < 2 && wj_has_field(instruction, WJ_FIELD_SELECT0)) {
        source->sext = wj_read_field(instruction, WJ_FIELD_SEXT0 + slot);
        if (!read_sdwa_select(instruction, WJ_FIELD_SELECT0 + slot, source))
            return false;
        if (source->type == WJ_DATA_PK_F16)
            return !source->sext && !source->neg && !source->abs;
    }
    bool takes_float_modifiers = is_float(source->type) || (row->flags & WJ_ROW_FLOAT_MODIFIERS &&
                                                            source->type != WJ_DATA_MASK);
    if (source->type == WJ_DATA_PK_F16)
        source->neg_hi = source->neg;
    return takes_float_modifiers ? !source->sext : !source->neg && !source->abs;
}

static void read_packed_modifiers(wj_instruction *instruction, const wj_row *row, unsigned slot) {
    wj_operand *source = &instruction->src[slot];
    bool op_sel = wj_read_field(instruction, WJ_FIELD_OP_SEL) >> slot & 1;
    bool neg_hi = wj_read_field(instruction, WJ_FIELD_NEG_HI) >> slot & 1;
    source->neg = wj_read_field(instruction, WJ_FIELD_NEG_LO) >> slot & 1;
    if (row->flags & WJ_ROW_MIX) {
        source->abs = neg_hi;
        if (source->type == WJ_DATA_F16)
            source->select = op_sel ? WJ_SELECT_WORD1 : WJ_SELECT_WORD0;
        return;
    }
    source->neg_hi = neg_hi;
    if (row->flags & WJ_ROW_OP_SEL) {
        source->half[0] = op_sel;
        source->half[1] = wj_read_field(instruction, WJ_FIELD_OP_SEL_HI0 + slot);
    }
}

static bool read_destination_modifiers(wj_instruction *instruction, const wj_row *row) {
    wj_operand *result = &instruction->dst[0];
    if (wj_has_field(instruction, WJ_FIELD_DST_SELECT)) {
        unsigned unused = wj_read_field(instruction, WJ_FIELD_DST_UNUSED);
        if (!read_sdwa_select(instruction, WJ_FIELD_DST_SELECT, result) ||
            unused > WJ_UNUSED_PRESERVE)
            return false;
        if (result->select != WJ_SELECT_DWORD) {
            result->unused = unused;
            return true;
        }
    }
    if (!wj_is_16_bit(result->type))
        return true;
    bool high = row->flags & WJ_ROW_HIGH_HALF ||
                (row->flags & WJ_ROW_OP_SEL &&
                 wj_read_field(instruction, WJ_FIELD_OP_SEL) & OP_SEL_DESTINATION);
    result->select = high ? WJ_SELECT_WORD1 : WJ_SELECT_WORD0;
    if (row->flags & (WJ_ROW_OP_SEL | WJ_ROW_KEEPS_HALF))
        result->unused = WJ_UNUSED_PRESERVE;
    return true;
}

bool wj_decode_modifiers(wj_instruction *instruction, const wj_row *row) {
    instruction->clamp = wj_read_field(instruction, WJ_FIELD_CLAMP);
    instruction->omod = wj_read_field(instruction, WJ_FIELD_OMOD);
    instruction->matrix.cbsz = wj_read_field(instruction, WJ_FIELD_CBSZ);
    instruction->matrix.abid = wj_read_field(instruction, WJ_FIELD_ABID);
    instruction->matrix.blgp = wj_read_field(instruction, WJ_FIELD_BLGP);
    bool may_clamp = row->flags & WJ_ROW_CLAMP || wj_has_field(instruction, WJ_FIELD_DST_SELECT);
    if ((instruction->clamp && !may_clamp) || (instruction->omod && !(row->flags & WJ_ROW_OMOD)))
        return false;
    if (wj_has_field(instruction, WJ_FIELD_DPP_CONTROL) && !read_dpp(instruction))
        return false;

    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        if (spec->is_destination || spec->hidden)
            continue;
        if (row->family == WJ_FAMILY_PACKED)
            read_packed_modifiers(instruction, row, spec->slot);
        else if (!read_source_modifiers(instruction, row, spec->slot))
            return false;
    }
    return read_destination_modifiers(instruction, row);
}
