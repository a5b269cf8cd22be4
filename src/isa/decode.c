// Finds an instruction's form and row, and reads its operands.
#include "isa/constants.h"
#include "isa/table.h"

#include <string.h>

enum { SCALAR_REGISTERS = 128, VECTOR_REGISTERS = 256, NO_BASE = 0x7f };

typedef struct {
    wj_instruction *instruction;
    const uint32_t *words;
    size_t word_count;
    unsigned wave_size;
} decoder;

const char *wj_opcode_name(wj_opcode opcode) {
    return wj_mnemonics[opcode];
}

static bool set_scalar(wj_operand *operand, unsigned reg) {
    operand->kind = WJ_OPERAND_SGPR;
    operand->reg = reg;
    if (reg == WJ_REG_NULL)
        return operand->dwords <= 2;
    unsigned alignment = WJ_MIN(operand->dwords, 4);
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
    if (!form->allows_literal || d->word_count <= form->word_count)
        return false;
    uint32_t literal = d->words[form->word_count];
    d->instruction->words[form->word_count] = literal;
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
        return set_scalar(operand, source);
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

// With neither an immediate nor the second register field, the offset field names the register.
static bool set_smem_offset(wj_instruction *instruction, wj_operand *operand, unsigned reg) {
    bool has_register = wj_read_field(instruction, WJ_FIELD_HAS_SOFFSET);
    if (wj_read_field(instruction, WJ_FIELD_HAS_OFFSET))
        return !has_register || set_scalar(operand, reg);
    if (!has_register)
        reg = wj_field(instruction->offset, 0, 7);
    instruction->offset = 0;
    return set_scalar(operand, reg);
}

static uint8_t wait_count(unsigned count, unsigned width) {
    return count == wj_low_bits(width) ? WJ_NO_WAIT : count;
}

static void set_counters(wj_instruction *instruction, unsigned bits) {
    instruction->wait.vm = wait_count(wj_field(bits, 0, 4) | wj_field(bits, 14, 2) << 4, 6);
    instruction->wait.exp = wait_count(wj_field(bits, 4, 3), 3);
    instruction->wait.lgkm = wait_count(wj_field(bits, 8, 4), 4);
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
    return wj_read_field(instruction, spec->scalar_field) ? value - WJ_SOURCE_VGPR0 : value;
}

// Leaves the operand's kind NONE if this encoding does without it.
static bool read_operand(const decoder *d, const wj_row_operand *spec, wj_operand *operand) {
    wj_instruction *instruction = d->instruction;
    unsigned value = operand_field(instruction, spec);
    bool accumulator = wj_read_field(instruction, spec->acc_field);
    bool has_base = wj_read_field(instruction, WJ_FIELD_SBASE) != NO_BASE;
    switch (spec->reading) {
    case WJ_READ_SCALAR: return set_scalar(operand, value);
    case WJ_READ_OPTIONAL_SCALAR: return !has_base || set_scalar(operand, value);
    case WJ_READ_VECTOR: return set_vector(operand, value, accumulator);
    case WJ_READ_ACCUMULATOR: return set_vector(operand, value, true);
    case WJ_READ_SOURCE: return set_source(d, operand, value);
    case WJ_READ_SCALAR_SOURCE: return value < WJ_SOURCE_VGPR0 && set_source(d, operand, value);
    case WJ_READ_VECTOR_OR_CONSTANT:
        return value < WJ_SOURCE_VGPR0 ? set_inline_constant(operand, value)
                                       : set_vector(operand, value, accumulator);
    case WJ_READ_VCC: return set_scalar(operand, WJ_REG_VCC);
    case WJ_READ_LITERAL: return set_literal(d, operand);
    case WJ_READ_IMMEDIATE:
    case WJ_READ_HEX_IMMEDIATE:
    case WJ_READ_EXIT_CODE:
    case WJ_READ_MESSAGE:
    case WJ_READ_INDEX_MODE:
        return set_constant(operand, spec->type == WJ_DATA_I32 ? (uint32_t)(int16_t)value : value);
    case WJ_READ_COUNTERS: set_counters(instruction, value); return set_constant(operand, value);
    case WJ_READ_BRANCH: instruction->offset = (int16_t)value * 4; return true;
    case WJ_READ_HWREG: set_hwreg(instruction, value); return true;
    case WJ_READ_GLOBAL_ADDRESS: return set_address(operand, value, has_base ? 1 : 2);
    case WJ_READ_SCRATCH_ADDRESS: return set_address(operand, value, has_base ? 0 : 1);
    case WJ_READ_BUFFER_ADDRESS:
        return set_address(operand, value, instruction->idxen + instruction->offen);
    case WJ_READ_SMEM_OFFSET: return set_smem_offset(instruction, operand, value);
    }
    return false;
}

// A mixed-precision source's type decides how its constant expands, so it is needed this early.
static wj_data_type operand_type(const wj_instruction *instruction, const wj_row *row,
                                 const wj_row_operand *spec) {
    if (row->flags & WJ_ROW_MIX && !spec->is_destination &&
        wj_read_field(instruction, WJ_FIELD_OP_SEL_HI0 + spec->slot))
        return WJ_DATA_F16;
    return spec->type;
}

static bool read_operands(const decoder *d, const wj_row *row) {
    wj_instruction *instruction = d->instruction;
    bool returns_nothing = instruction->lds || (row->flags & WJ_ROW_ATOMIC && !instruction->glc);
    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        if (spec->is_destination && returns_nothing)
            continue;
        wj_operand operand = {
            .type = operand_type(instruction, row, spec),
            .dwords = spec->type == WJ_DATA_MASK ? d->wave_size / 32 : spec->dwords,
            .half = {0, 1},
        };
        if (!read_operand(d, spec, &operand))
            return false;
        if (operand.kind == WJ_OPERAND_NONE)
            continue;
        wj_operand *slots = spec->is_destination ? instruction->dst : instruction->src;
        uint8_t *count =
            spec->is_destination ? &instruction->destination_count : &instruction->source_count;
        slots[spec->slot] = operand;
        *count = WJ_MAX(*count, spec->slot + 1);
    }
    return true;
}

static bool read_memory_fields(wj_instruction *instruction, const wj_row *row) {
    instruction->offset = wj_read_field(instruction, WJ_FIELD_OFFSET);
    instruction->offset1 = wj_read_field(instruction, WJ_FIELD_OFFSET1);
    instruction->glc = wj_read_field(instruction, WJ_FIELD_GLC);
    instruction->slc = wj_read_field(instruction, WJ_FIELD_SLC);
    instruction->gds = wj_read_field(instruction, WJ_FIELD_GDS);
    instruction->lds = wj_read_field(instruction, WJ_FIELD_LDS);
    instruction->idxen = wj_read_field(instruction, WJ_FIELD_IDXEN);
    instruction->offen = wj_read_field(instruction, WJ_FIELD_OFFEN);
    instruction->data_format = wj_read_field(instruction, WJ_FIELD_DATA_FORMAT);
    instruction->number_format = wj_read_field(instruction, WJ_FIELD_NUMBER_FORMAT);
    bool has_address = instruction->offset || instruction->idxen || instruction->offen;
    if (row->flags & WJ_ROW_NO_DATA && row->operand_count == 0 && has_address)
        return false;
    return (!instruction->lds || row->flags & WJ_ROW_LDS) &&
           (!instruction->gds || row->flags & WJ_ROW_GDS);
}

static const wj_row *find_row(wj_instruction *instruction) {
    wj_form_range forms = wj_target_forms[instruction->target];
    for (unsigned i = forms.first; i < forms.end; i++) {
        if ((instruction->words[0] & wj_forms[i].mask) != wj_forms[i].match)
            continue;
        instruction->form = i;
        const wj_row *row = wj_row_of(instruction);
        if (row)
            return row;
    }
    return NULL;
}

bool wj_decode(wj_target target, unsigned wave_size, const uint32_t *words, size_t word_count,
               wj_instruction *instruction) {
    *instruction = (wj_instruction){.target = target};
    if (word_count == 0 || (wave_size != 32 && wave_size != 64))
        return false;
    instruction->words[0] = words[0];
    const wj_row *row = find_row(instruction);
    if (!row || wj_forms[instruction->form].word_count > word_count)
        return false;
    instruction->opcode = row->opcode;
    instruction->family = row->family;
    instruction->word_count = wj_forms[instruction->form].word_count;
    memcpy(instruction->words, words, instruction->word_count * sizeof *words);

    if (wj_has_field(instruction, WJ_FIELD_OFFSET) && !read_memory_fields(instruction, row))
        return false;
    decoder d = {instruction, words, word_count, wave_size};
    if (!read_operands(&d, row))
        return false;
    bool is_vector_alu = row->family >= WJ_FAMILY_VALU && row->family <= WJ_FAMILY_MATRIX;
    return !is_vector_alu || wj_decode_modifiers(instruction, row);
}

void wj_decode_second(const wj_instruction *first, wj_instruction *second) {
    *second = *first; // No target with pairs has its rows yet.
}
