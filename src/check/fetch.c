#include "check/fetch.h"

#include <stdio.h>

const uint32_t *wj_code_words(wj_address_map *memory, uint64_t pc, size_t *count) {
    static const uint32_t nothing[1];
    wj_region region;
    *count = 0;
    if (pc % 4 || !wj_address_map_find(memory, pc, &region))
        return nothing;
    *count = (region.size - (pc - region.base)) / 4;
    return (const uint32_t *)(region.host + (pc - region.base));
}

bool wj_decode_at(const wj_kernel_code *kernel, uint64_t pc, wj_instruction *instruction) {
    size_t count;
    const uint32_t *words = wj_code_words(kernel->memory, pc, &count);
    return count && wj_decode(kernel->target, kernel->lanes, words, count, instruction);
}

void wj_name_instruction(const wj_kernel_code *kernel, wj_fault *fault) {
    size_t count;
    const uint32_t *words = wj_code_words(kernel->memory, fault->pc, &count);
    wj_instruction instruction;
    if (wj_decode(kernel->target, kernel->lanes, words, count, &instruction)) {
        wj_disassemble(&instruction, fault->instruction, sizeof fault->instruction);
        if (instruction.family == WJ_FAMILY_SMEM) // Some of them run as an access of lane 0.
            fault->lane = -1;
    } else if (count) {
        (void)snprintf(fault->instruction, sizeof fault->instruction, ".long 0x%08x", words[0]);
    }
}
