// Prints an instruction in llvm-mc's syntax. It works from the decoded operands wherever they say
// enough, so that comparing its text with LLVM's tests what the lifter is given.
#include "isa/table.h"
#include "isa/text.h"

#include <stdlib.h>

static const char select_names[][8] = {"DWORD",  "BYTE_0", "BYTE_1", "BYTE_2",
                                       "BYTE_3", "WORD_0", "WORD_1"};

static void print_flag(wj_text *text, const char *name, bool set) {
    if (set)
        wj_text_add(text, " %s", name);
}

static void print_number(wj_text *text, const char *name, int value) {
    if (value != 0)
        wj_text_add(text, " %s:%d", name, value);
}

static void print_bits(wj_text *text, const char *name, unsigned bits, unsigned count,
                       unsigned usual) {
    if (((bits ^ usual) & wj_low_bits(count)) == 0)
        return;
    wj_text_add(text, " %s:", name);
    for (unsigned i = 0; i < count; i++)
        wj_text_add(text, "%c%u", i ? ',' : '[', bits >> i & 1);
    wj_text_add(text, "]");
}

static void print_smem_offset(wj_text *text, const wj_instruction *instruction) {
    bool has_register = instruction->scalar_offset.kind != WJ_OPERAND_NONE;
    if (has_register)
        wj_print_operand(text, &instruction->scalar_offset, false);
    if (wj_read_field(instruction, WJ_FIELD_HAS_OFFSET))
        wj_text_add(text, "%s%s0x%x", has_register ? " offset:" : "",
                    instruction->offset < 0 ? "-" : "", abs(instruction->offset));
}

static const wj_operand *operand_of(const wj_instruction *instruction, const wj_row_operand *spec) {
    static const wj_operand none;
    if (spec->slot == WJ_NO_SLOT)
        return &none;
    return &(spec->is_destination ? instruction->dst : instruction->src)[spec->slot];
}

static void print_row_operand(wj_text *text, const wj_instruction *instruction, const wj_row *row,
                              const wj_row_operand *spec) {
    const wj_operand *operand = operand_of(instruction, spec);
    uint32_t value = operand->value;
    switch (spec->reading) {
    case WJ_READ_IMMEDIATE: wj_print_integer(text, value); break;
    case WJ_READ_HEX_IMMEDIATE: wj_text_add(text, "0x%x", (uint16_t)value); break;
    case WJ_READ_EXIT_CODE: wj_text_add(text, "%u", value); break;
    case WJ_READ_MESSAGE: wj_print_message(text, value); break;
    case WJ_READ_INDEX_MODE: wj_print_index_mode(text, value); break;
    case WJ_READ_COUNTERS: wj_print_counters(text, instruction); break;
    case WJ_READ_BRANCH: wj_text_add(text, "%u", (uint16_t)(instruction->offset / 4)); break;
    case WJ_READ_HWREG: wj_print_hwreg(text, instruction); break;
    case WJ_READ_SMEM_OFFSET: print_smem_offset(text, instruction); break;
    case WJ_READ_LITERAL:
        if (row->family == WJ_FAMILY_VALU) {
            wj_text_add(text, "0x%x", value);
            break;
        }
        __attribute__((fallthrough));
    default:
        wj_print_operand(text, operand, row->family != WJ_FAMILY_PACKED || row->flags & WJ_ROW_MIX);
    }
}

static void print_operands(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    const char *separator = " ";
    for (unsigned i = 0; i < row->operand_count; i++) {
        const wj_row_operand *spec = &row->operands[i];
        const wj_operand *operand = operand_of(instruction, spec);
        if (spec->hidden || (spec->is_destination && operand->kind == WJ_OPERAND_NONE) ||
            (spec->reading == WJ_READ_EXIT_CODE && operand->value == 0))
            continue;
        wj_text_add(text, "%s", separator);
        print_row_operand(text, instruction, row, spec);
        separator = ", ";
    }
}

static void print_sdwa(wj_text *text, const wj_instruction *instruction) {
    static const char unused_names[][12] = {"PAD", "SEXT", "PRESERVE"};
    if (instruction->source_count == 0)
        return;
    if (wj_has_field(instruction, WJ_FIELD_DST_SELECT)) {
        // Decoding folds away the choices that make no difference, so these come from the bits.
        unsigned select = wj_read_field(instruction, WJ_FIELD_DST_SELECT);
        wj_text_add(text, " dst_sel:%s dst_unused:UNUSED_%s",
                    select_names[(select + 1) % WJ_COUNT(select_names)],
                    unused_names[wj_read_field(instruction, WJ_FIELD_DST_UNUSED)]);
    }
    for (unsigned i = 0; i < instruction->source_count && i < 2; i++)
        wj_text_add(text, " src%u_sel:%s", i, select_names[instruction->src[i].select]);
}

static void print_packed(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    bool mix = row->flags & WJ_ROW_MIX;
    unsigned count = instruction->source_count, low = 0, high = 0, neg_lo = 0, neg_hi = 0;
    for (unsigned i = 0; i < count; i++) {
        const wj_operand *source = &instruction->src[i];
        low |= source->half[0] << i;
        high |= (mix ? source->type == WJ_DATA_F16 : source->half[1]) << i;
        neg_lo |= source->neg << i;
        neg_hi |= source->neg_hi << i;
    }
    print_bits(text, "op_sel", mix ? (unsigned)wj_read_field(instruction, WJ_FIELD_OP_SEL) : low,
               count, 0);
    print_bits(text, "op_sel_hi", high, count, mix ? 0 : ~0u);
    if (!mix) {
        print_bits(text, "neg_lo", neg_lo, count, 0);
        print_bits(text, "neg_hi", neg_hi, count, 0);
    }
}

// The destination's bit is printed right after those of the sources.
static void print_op_sel(wj_text *text, const wj_instruction *instruction) {
    unsigned count = instruction->source_count;
    unsigned bits = (wj_read_field(instruction, WJ_FIELD_OP_SEL) >> 3) << count;
    for (unsigned i = 0; i < count; i++)
        bits |= (instruction->src[i].select == WJ_SELECT_WORD1) << i;
    print_bits(text, "op_sel", bits, count + 1, 0);
}

static void print_alu_modifiers(wj_text *text, const wj_instruction *instruction,
                                const wj_row *row) {
    static const char omod_names[][6] = {"", "mul:2", "mul:4", "div:2"};
    if (row->family == WJ_FAMILY_PACKED)
        print_packed(text, instruction, row);
    else if (row->flags & WJ_ROW_OP_SEL)
        print_op_sel(text, instruction);
    print_flag(text, "clamp", instruction->clamp);
    print_flag(text, omod_names[instruction->omod], instruction->omod);
    if (wj_has_field(instruction, WJ_FIELD_SELECT0))
        print_sdwa(text, instruction);
    if (instruction->dpp.kind != WJ_DPP_NONE)
        wj_print_dpp(text, &instruction->dpp);
    print_number(text, "cbsz", instruction->matrix.cbsz);
    print_number(text, "abid", instruction->matrix.abid);
    print_number(text, "blgp", instruction->matrix.blgp);
}

static void print_offsets(wj_text *text, const wj_instruction *instruction, const wj_row *row) {
    if (wj_has_field(instruction, WJ_FIELD_OFFSET1)) {
        print_number(text, "offset0", instruction->offset);
        print_number(text, "offset1", instruction->offset1);
    } else if (row->flags & WJ_ROW_SWIZZLE && instruction->offset != 0) {
        wj_text_add(text, " offset:");
        wj_print_swizzle(text, instruction->offset);
    } else if (row->family != WJ_FAMILY_SMEM) {
        print_number(text, "offset", instruction->offset);
    }
}

static void print_memory_modifiers(wj_text *text, const wj_instruction *instruction,
                                   const wj_row *row) {
    if (row->family == WJ_FAMILY_TYPED_BUFFER)
        wj_print_buffer_format(text, instruction);
    print_flag(text, "idxen", instruction->idxen);
    print_flag(text, "offen", instruction->offen);
    print_offsets(text, instruction, row);
    bool reads_lds = instruction->lds && !row->operands[0].is_destination;
    print_flag(text, "lds", reads_lds);
    if (!(row->flags & WJ_ROW_NO_DATA)) {
        print_flag(text, "glc", instruction->glc);
        print_flag(text, "slc", instruction->slc);
        print_flag(text, "scc", wj_read_field(instruction, WJ_FIELD_SCC));
    }
    print_flag(text, "lds", instruction->lds && !reads_lds);
    print_flag(text, "gds", instruction->gds);
}

void wj_disassemble(const wj_instruction *instruction, char *text, size_t size) {
    const wj_row *row = wj_row_of(instruction);
    wj_text out = {.characters = text, .size = size};
    bool has_suffix = row->flags & WJ_ROW_E64 && row->operand_count != 0;
    wj_text_add(&out, "%s%s", wj_opcode_name(instruction->opcode),
                has_suffix ? wj_forms[instruction->form].suffix : "");
    print_operands(&out, instruction, row);
    if (wj_has_field(instruction, WJ_FIELD_OFFSET))
        print_memory_modifiers(&out, instruction, row);
    else
        print_alu_modifiers(&out, instruction, row);
}
