// Reads an instruction's operands.
#include "isa/constants.h"
#include "isa/table.h"

enum { SCALAR_REGISTERS = 128, VECTOR_REGISTERS = 256, HIGH_HALF = 128, NO_ADDRESS = 0x7f };

typedef struct {
    wj_instruction *instruction;
    const wj_row *row;
    size_t words_available;
    unsigned wave_size;
} decoder;

static bool set_scalar(const decoder *d, wj_operand *operand, unsigned encoded) {
    unsigned reg = wj_scalar_number(d->instruction->target, encoded);
    operand->kind = WJ_OPERAND_SGPR;
    operand->reg = reg;
    if (reg == WJ_REG_NULL)
        return operand->dwords <= 2 || wj_facts[d->instruction->target].null_register;
    unsigned alignment = operand->dwords > 2 ? 4 : operand->dwords;
    return reg % alignment == 0 && reg + operand->dwords <= SCALAR_REGISTERS &&
           (reg != WJ_REG_M0 || operand->dwords == 1);
}

static bool set_vector(wj_operand *operand, unsigned source, bool accumulator) {
    unsigned number = source - WJ_SOURCE_VGPR0;
    operand->kind = WJ_OPERAND_VGPR;
    operand->reg = number + (accumulator ? WJ_REG_AGPR0 : 0);
    return source >= WJ_SOURCE_VGPR0 && number + operand->dwords <= VECTOR_REGISTERS &&
           operand->type != WJ_DATA_MASK;
}

static bool set_constant(wj_operand *operand, uint64_t value) {
    operand->kind = WJ_OPERAND_CONSTANT;
    operand->value = value;
    return true;
}

static bool set_inline_constant(wj_operand *operand, unsigned source) {
    bool wide_mask = operand->type == WJ_DATA_MASK && operand->dwords == 2;
    operand->kind = WJ_OPERAND_CONSTANT;
    return wj_inline_constant(source, wide_mask ? WJ_DATA_B64 : operand->type, &operand->value);
}

// All of an instruction's literal operands share the word that follows it.
static bool set_literal(const decoder *d, wj_operand *operand) {
    const wj_form *form = &wj_forms[d->instruction->form];
    if (!form->allows_literal || d->words_available <= form->word_count)
        return false;
    uint32_t literal = d->instruction->words[form->word_count];
    d->instruction->word_count = form->word_count + 1;
    operand->is_literal = true;
    return set_constant(operand, wj_literal_value(literal, operand->type));
}

static bool is_special(unsigned source) {
    return (source >= WJ_SPECIAL_SHARED_BASE && source <= WJ_SPECIAL_POPS_EXITING_WAVE_ID) ||
           (source >= WJ_SPECIAL_VCCZ && source <= WJ_SPECIAL_SCC);
}

static bool set_source(const decoder *d, wj_operand *operand, unsigned source) {
    if (source >= WJ_SOURCE_VGPR0)
        return set_vector(operand, source, false);
    if (source < SCALAR_REGISTERS)
        return set_scalar(d, operand, source);
    if (source == WJ_SOURCE_LITERAL)
        return set_literal(d, operand);
    if (!is_special(source))
        return set_inline_constant(operand, source);
    operand->kind = WJ_OPERAND_SPECIAL;
    operand->reg = source;
    return operand->dwords <= 2;
}

static bool set_address(wj_operand *operand, unsigned source, unsigned dwords) {
    if (dwords == 0)
        return true;
    if (dwords == 1)
        operand->type = WJ_DATA_U32;
    operand->dwords = dwords;
    return set_vector(operand, source, false);
}

static bool has_base(const wj_instruction *instruction) {
    int base = wj_read_field(instruction, WJ_FIELD_SBASE);
    return base != wj_read_field(instruction, WJ_FIELD_NO_BASE) && base != NO_ADDRESS;
}

static bool has_scratch_address(const wj_instruction *instruction) {
    if (wj_has_field(instruction, WJ_FIELD_HAS_ADDRESS))
        return wj_read_field(instruction, WJ_FIELD_HAS_ADDRESS);
    return wj_read_field(instruction, WJ_FIELD_SBASE) ==
           wj_read_field(instruction, WJ_FIELD_NO_BASE);
}

static bool set_smem_offset(const decoder *d, wj_operand *operand, unsigned reg) {
    wj_instruction *instruction = d->instruction;
    if (!wj_has_field(instruction, WJ_FIELD_HAS_SOFFSET))
        return wj_scalar_number(instruction->target, reg) == WJ_REG_NULL ||
               set_scalar(d, operand, reg);
    bool has_register = wj_read_field(instruction, WJ_FIELD_HAS_SOFFSET);
    if (wj_read_field(instruction, WJ_FIELD_HAS_OFFSET))
        return !has_register || set_scalar(d, operand, reg);
    // With neither an immediate nor the second register field, the offset field names the register.
    if (!has_register)
        reg = wj_field(instruction->offset, 0, 7);
    instruction->offset = 0;
    return set_scalar(d, operand, reg);
}

static void set_hwreg(wj_instruction *instruction, unsigned bits) {
    instruction->hwreg.id = wj_field(bits, 0, 6);
    instruction->hwreg.offset = wj_field(bits, 6, 5);
    instruction->hwreg.size = wj_field(bits, 11, 5) + 1;
}

static unsigned operand_field(const wj_instruction *instruction, const wj_row_operand *spec) {
    if (spec->field == WJ_FIELD_SDST && wj_has_field(instruction, WJ_FIELD_HAS_SDST) &&
        !wj_read_field(instruction, WJ_FIELD_HAS_SDST))
        return WJ_REG_VCC;
    unsigned value = wj_read_field(instruction, spec->field);
    if (spec->field == WJ_FIELD_VDST && wj_has_field(instruction, WJ_FIELD_IS_SECOND))
        return value ^ 1;
    return wj_read_field(instruction, spec->scalar_field) ? value - WJ_SOURCE_VGPR0 : value;
}

// Leaves the operand's kind NONE if this encoding does without it.
static bool read_operand(const decoder *d, const wj_row_operand *spec, wj_operand *operand) {
    wj_instruction *instruction = d->instruction;
    unsigned value = operand_field(instruction, spec);
    bool accumulator = wj_read_field(instruction, spec->acc_field);
    if (wj_has_field(instruction, WJ_FIELD_HALVES) && wj_is_16_bit(spec->type) &&
        value >= WJ_SOURCE_VGPR0 + HIGH_HALF) {
        value -= HIGH_HALF;
        operand->select = WJ_SELECT_WORD1;
    }
    if (spec->is_destination && d->row->flags & WJ_ROW_WRITES_EXEC)
        value = WJ_REG_EXEC;
    switch (spec->reading) {
    case WJ_READ_SCALAR: return set_scalar(d, operand, value);
    case WJ_READ_OPTIONAL_SCALAR: return !has_base(instruction) || set_scalar(d, operand, value);
    case WJ_READ_VECTOR: return set_vector(operand, value, accumulator);
    case WJ_READ_ACCUMULATOR: return set_vector(operand, value, true);
    case WJ_READ_SOURCE: return set_source(d, operand, value);
    case WJ_READ_SCALAR_SOURCE: return value < WJ_SOURCE_VGPR0 && set_source(d, operand, value);
    case WJ_READ_VECTOR_OR_CONSTANT:
        return value < WJ_SOURCE_VGPR0 ? set_inline_constant(operand, value)
                                       : set_vector(operand, value, accumulator);
    case WJ_READ_VCC: return set_scalar(d, operand, WJ_REG_VCC);
    case WJ_READ_LITERAL: return set_literal(d, operand);
    case WJ_READ_IMMEDIATE:
    case WJ_READ_HEX_IMMEDIATE:
    case WJ_READ_EXIT_CODE:
    case WJ_READ_MESSAGE:
    case WJ_READ_INDEX_MODE:
    case WJ_READ_DEPENDENCIES:
    case WJ_READ_DELAY:
    case WJ_READ_VERSION:
    case WJ_READ_COUNTERS:
        return set_constant(operand, spec->type == WJ_DATA_I32 ? (uint32_t)(int16_t)value : value);
    case WJ_READ_BRANCH: instruction->offset = (int16_t)value * 4; return true;
    case WJ_READ_HWREG: set_hwreg(instruction, value); return true;
    case WJ_READ_PREFETCH_OFFSET: return true;
    case WJ_READ_GLOBAL_ADDRESS: return set_address(operand, value, has_base(instruction) ? 1 : 2);
    case WJ_READ_SCRATCH_ADDRESS:
        return set_address(operand, value, has_scratch_address(instruction));
    case WJ_READ_BUFFER_ADDRESS:
        return set_address(operand, value, instruction->idxen + instruction->offen);
    case WJ_READ_SMEM_OFFSET: return set_smem_offset(d, operand, value);
    }
    return false;
}

// A mixed-precision source's type decides how its constant expands, so it is needed this early.
static wj_data_type operand_type(const wj_instruction *instruction, const wj_row *row,
                                 const wj_row_operand *spec) {
    if (row->flags & WJ_ROW_MIX && !spec->is_destination &&
        wj_read_field(instruction, WJ_FIELD_OP_SEL_HI) >> spec->slot & 1)
        return WJ_DATA_F16;
    return spec->type;
}

// gfx11 gives every half of the wave its own copy of A and B, and never packs a 16-bit result.
static unsigned spread_dwords(const decoder *d, const wj_row_operand *spec) {
    bool is_factor = !spec->is_destination && spec->slot < 2;
    if (d->row->family != WJ_FAMILY_MATRIX && !spec->is_destination)
        return spec->dwords;
    if (wj_facts[d->instruction->target].wmma_copies_inputs)
        return is_factor ? 2u * spec->dwords : 8 * 32 / d->wave_size;
    return WJ_MAX(spec->dwords * 32u / d->wave_size, 1);
}

static unsigned operand_dwords(const decoder *d, const wj_row_operand *spec) {
    static const uint8_t format_dwords[8] = {8, 8, 6, 6, 4, 8, 8, 8};
    if (spec->type == WJ_DATA_MASK)
        return d->wave_size / 32;
    if (d->row->flags & WJ_ROW_SPREAD)
        return spread_dwords(d, spec);
    if (spec->is_destination)
        return spec->dwords + d->instruction->tfe;
    if (d->row->flags & WJ_ROW_FORMATS && spec->slot < 2)
        return format_dwords[wj_read_field(d->instruction,
                                           spec->slot ? WJ_FIELD_BLGP : WJ_FIELD_CBSZ)];
    return spec->dwords;
}

bool wj_decode_operands(wj_instruction *instruction, const wj_row *row, unsigned wave_size,
                        size_t words_available) {
    const decoder d = {instruction, row, words_available, wave_size};
    bool returns_nothing = instruction->lds || (row->flags & WJ_ROW_ATOMIC && !instruction->glc);
    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        if (spec->is_destination && instruction->lds)
            instruction->dst[0].dwords = spec->dwords;
        if (spec->is_destination && returns_nothing)
            continue;
        wj_operand operand = {
            .type = operand_type(instruction, row, spec),
            .dwords = operand_dwords(&d, spec),
            .half = {0, 1},
        };
        if (!read_operand(&d, spec, &operand))
            return false;
        if (operand.kind == WJ_OPERAND_NONE)
            continue;
        wj_operand *slots = spec->is_destination ? instruction->dst : instruction->src;
        uint8_t *count =
            spec->is_destination ? &instruction->destination_count : &instruction->source_count;
        unsigned slot = wj_slot_of(row, spec);
        slots[slot] = operand;
        *count = WJ_MAX(*count, slot + 1);
    }
    return true;
}
