// Prints an instruction in llvm-mc's syntax. It works from the decoded operands wherever they say
// enough, so that comparing its text with LLVM's tests what the lifter is given.
#include "isa/text.h"

#include <stdlib.h>

static void print_signed_hex(wj_text *text, int32_t number) {
    wj_text_add(text, "%s0x%x", number < 0 ? "-" : "", abs(number));
}

// The text need not say that it is a literal, since it can be nothing else.
static void print_literal(wj_text *text, wj_operand operand) {
    operand.is_literal = false;
    if (operand.type == WJ_DATA_B32)
        wj_print_operand(text, &operand, 0);
    else
        wj_text_add(text, "0x%x", (uint32_t)operand.value);
}

static void print_smem_offset(wj_text *text, const wj_instruction *instruction) {
    bool has_register = instruction->scalar_offset.kind != WJ_OPERAND_NONE;
    bool has_offset = wj_has_field(instruction, WJ_FIELD_HAS_OFFSET)
                          ? wj_read_field(instruction, WJ_FIELD_HAS_OFFSET)
                          : instruction->offset || wj_facts[text->target].shows_zero_offset;
    if (has_register)
        wj_print_operand(text, &instruction->scalar_offset, 0);
    if (has_register == has_offset)
        wj_text_add(text, has_register ? " offset:" : "null");
    if (has_offset)
        print_signed_hex(text, instruction->offset);
}

static const wj_operand *operand_of(const wj_instruction *instruction, const wj_row *row,
                                    const wj_row_operand *spec) {
    static const wj_operand none;
    if (spec->slot == WJ_NO_SLOT)
        return &none;
    return &(spec->is_destination ? instruction->dst : instruction->src)[wj_slot_of(row, spec)];
}

static unsigned style_of(const wj_text *text, const wj_row *row, const wj_operand *operand) {
    bool is_plain = row->family == WJ_FAMILY_VALU || row->family == WJ_FAMILY_COMPARE;
    bool has_half = is_plain && wj_facts[text->target].true16 && wj_is_16_bit(operand->type);
    bool is_sop1_or_sopc = row->family == WJ_FAMILY_SALU && row->operand_count < 3;
    return (is_plain || row->flags & WJ_ROW_MIX ? WJ_SHOW_MODIFIERS : 0) |
           (has_half ? WJ_SHOW_HALF : 0) | (is_sop1_or_sopc ? WJ_SHOW_BARE_F16 : 0);
}

static void print_row_operand(wj_text *text, const wj_instruction *instruction, const wj_row *row,
                              const wj_row_operand *spec) {
    const wj_operand *operand = operand_of(instruction, row, spec);
    uint32_t value = operand->value;
    switch (spec->reading) {
    case WJ_READ_IMMEDIATE: wj_print_integer(text, (uint16_t)value); break;
    case WJ_READ_HEX_IMMEDIATE: wj_text_add(text, "0x%x", (uint16_t)value); break;
    case WJ_READ_EXIT_CODE: wj_text_add(text, "%u", value); break;
    case WJ_READ_MESSAGE: wj_print_message(text, value); break;
    case WJ_READ_INDEX_MODE: wj_print_index_mode(text, value); break;
    case WJ_READ_DEPENDENCIES: wj_print_dependencies(text, value); break;
    case WJ_READ_DELAY: wj_print_delay(text, value); break;
    case WJ_READ_VERSION: wj_print_version(text, value); break;
    case WJ_READ_COUNTERS: wj_print_counters(text, instruction); break;
    case WJ_READ_BRANCH: wj_text_add(text, "%u", (uint16_t)(instruction->offset / 4)); break;
    case WJ_READ_HWREG: wj_print_hwreg(text, instruction); break;
    case WJ_READ_PREFETCH_OFFSET: print_signed_hex(text, instruction->offset); break;
    case WJ_READ_SMEM_OFFSET: print_smem_offset(text, instruction); break;
    case WJ_READ_LITERAL: print_literal(text, *operand); break;
    default: wj_print_operand(text, operand, style_of(text, row, operand));
    }
}

static bool is_shown(const wj_instruction *instruction, const wj_row *row,
                     const wj_row_operand *spec) {
    const wj_operand *operand = operand_of(instruction, row, spec);
    if (spec->hidden || (instruction->dual && spec->type == WJ_DATA_MASK))
        return false;
    if (spec->is_destination)
        return operand->kind != WJ_OPERAND_NONE && !(row->flags & WJ_ROW_WRITES_EXEC);
    return spec->reading != WJ_READ_EXIT_CODE || operand->value != 0;
}

static const char *suffix_of(const wj_instruction *instruction, const wj_row *row) {
    bool has_dpp = instruction->dpp.kind != WJ_DPP_NONE;
    bool is_short_compare =
        row->family == WJ_FAMILY_COMPARE && !wj_has_field(instruction, WJ_FIELD_OP_SEL);
    bool is_shown = has_dpp ? row->operand_count && !is_short_compare : row->flags & WJ_ROW_SUFFIX;
    return is_shown && !instruction->dual ? wj_forms[instruction->form].suffix : "";
}

static void print_instruction(wj_text *text, const wj_instruction *instruction) {
    const wj_row *row = wj_row_of(instruction);
    wj_text_add(text, "%s%s", wj_mnemonics[row->name], suffix_of(instruction, row));
    const char *separator = " ";
    for (unsigned i = 0; i < row->operand_count; i++) {
        if (!is_shown(instruction, row, &row->operands[i]))
            continue;
        wj_text_add(text, "%s", separator);
        print_row_operand(text, instruction, row, &row->operands[i]);
        separator = ", ";
    }
    if (wj_has_field(instruction, WJ_FIELD_OFFSET))
        wj_print_memory_modifiers(text, instruction, row);
    else if (row->family >= WJ_FAMILY_VALU && row->family <= WJ_FAMILY_MATRIX)
        wj_print_alu_modifiers(text, instruction, row);
}

void wj_disassemble(const wj_instruction *instruction, char *text, size_t size) {
    wj_text out = {.characters = text, .size = size, .target = instruction->target};
    print_instruction(&out, instruction);
    if (instruction->dual && !wj_has_field(instruction, WJ_FIELD_IS_SECOND)) {
        wj_instruction second;
        wj_decode_second(instruction, &second);
        wj_text_add(&out, " :: ");
        print_instruction(&out, &second);
    }
}
