// Finds an instruction's form and row, and takes it through the steps of decoding.
#include "isa/table.h"

#include <string.h>

const char *wj_opcode_name(wj_opcode opcode) {
    return wj_mnemonics[opcode];
}

static uint8_t wait_count(unsigned count, unsigned width) {
    return count >= wj_low_bits(width) ? WJ_NO_WAIT : count;
}

static void read_waits(wj_instruction *in) {
    unsigned bits = wj_read_field(in, WJ_FIELD_IMM), high = wj_field(bits, 8, 6);
    uint8_t count = wait_count(wj_field(bits, 0, 6), 6);
    switch (in->opcode) {
    case WJ_S_WAITCNT:
        in->wait.vm = wait_count(wj_read_field(in, WJ_FIELD_VMCNT), 6);
        in->wait.exp = wait_count(wj_read_field(in, WJ_FIELD_EXPCNT), 3);
        in->wait.lgkm =
            wait_count(wj_read_field(in, WJ_FIELD_LGKMCNT), wj_facts[in->target].lgkm_bits);
        break;
    case WJ_S_WAITCNT_VMCNT:
    case WJ_S_WAIT_LOADCNT: in->wait.vm = count; break;
    case WJ_S_WAITCNT_VSCNT:
    case WJ_S_WAIT_STORECNT: in->wait.store = count; break;
    case WJ_S_WAITCNT_EXPCNT:
    case WJ_S_WAIT_EXPCNT: in->wait.exp = wait_count(wj_field(bits, 0, 3), 3); break;
    case WJ_S_WAITCNT_LGKMCNT: in->wait.lgkm = count; break;
    case WJ_S_WAIT_DSCNT: in->wait.ds = count; break;
    case WJ_S_WAIT_SAMPLECNT: in->wait.sample = count; break;
    case WJ_S_WAIT_KMCNT: in->wait.km = wait_count(wj_field(bits, 0, 5), 5); break;
    case WJ_S_WAIT_LOADCNT_DSCNT: in->wait.vm = wait_count(high, 6), in->wait.ds = count; break;
    case WJ_S_WAIT_STORECNT_DSCNT: in->wait.store = wait_count(high, 6), in->wait.ds = count; break;
    case WJ_S_WAIT_IDLE: memset(&in->wait, 0, sizeof in->wait); break;
    default: break;
    }
}

static bool matches(const wj_form *form, const uint32_t *words) {
    for (unsigned i = 0; i < WJ_MATCHED_WORDS; i++) {
        if ((words[i] & form->mask[i]) != form->match[i])
            return false;
    }
    return true;
}

static const wj_row *find_row(wj_instruction *instruction, bool second) {
    const wj_target_entry *target = &wj_targets[instruction->target];
    for (unsigned i = target->first_form; i < target->end_form; i++) {
        instruction->form = i;
        if (!matches(&wj_forms[i], instruction->words) ||
            wj_has_field(instruction, WJ_FIELD_IS_SECOND) != second)
            continue;
        const wj_row *row = wj_row_of(instruction);
        if (row)
            return row;
    }
    return NULL;
}

static bool decode(wj_target target, unsigned wave_size, const uint32_t *words, size_t word_count,
                   bool second, wj_instruction *instruction) {
    *instruction = (wj_instruction){.target = target};
    memset(&instruction->wait, WJ_NO_WAIT, sizeof instruction->wait);
    memcpy(instruction->words, words, WJ_MIN(word_count, WJ_MAX_INSTRUCTION_WORDS) * sizeof *words);
    const wj_row *row = find_row(instruction, second);
    if (!row)
        return false;
    instruction->opcode = row->opcode;
    instruction->family = row->family;
    instruction->dual = wj_has_field(instruction, WJ_FIELD_DUAL);
    instruction->has_stray_modifier = wj_read_field(instruction, WJ_FIELD_STRAY);
    instruction->word_count =
        wj_forms[instruction->form].word_count + wj_read_field(instruction, WJ_FIELD_EXTRA_WORDS);
    if (instruction->word_count > word_count)
        return false;
    if (wj_has_field(instruction, WJ_FIELD_OFFSET) && !wj_decode_memory_fields(instruction, row))
        return false;
    if (!wj_decode_operands(instruction, row, wave_size, word_count))
        return false;
    if (row->family == WJ_FAMILY_IMAGE)
        wj_decode_image(instruction);
    if (row->family <= WJ_FAMILY_CONTROL)
        read_waits(instruction);
    bool is_vector_alu = row->family >= WJ_FAMILY_VALU && row->family <= WJ_FAMILY_MATRIX;
    return !is_vector_alu || wj_decode_modifiers(instruction, row);
}

bool wj_decode(wj_target target, unsigned wave_size, const uint32_t *words, size_t word_count,
               wj_instruction *instruction) {
    if (word_count == 0 || (wave_size != 32 && wave_size != 64)) {
        *instruction = (wj_instruction){.target = target};
        return false;
    }
    if (!decode(target, wave_size, words, word_count, false, instruction))
        return false;
    if (instruction->dual) {
        wj_instruction second;
        if (wave_size != 32 || !decode(target, wave_size, words, word_count, true, &second))
            return false;
        instruction->word_count = WJ_MAX(instruction->word_count, second.word_count);
    }
    // What follows the instruction is no part of it.
    memset(instruction->words + instruction->word_count, 0,
           (WJ_MAX_INSTRUCTION_WORDS - instruction->word_count) * sizeof *words);
    return true;
}

void wj_decode_second(const wj_instruction *first, wj_instruction *second) {
    decode(first->target, 32, first->words, first->word_count, true, second);
    second->word_count = first->word_count;
}
