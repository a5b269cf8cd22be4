#include "check/fetch.h"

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
