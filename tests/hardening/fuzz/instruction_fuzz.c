// Decodes, prints and lifts machine code.
#include "fuzz.h"
#include "ir/lift.h"
#include "isa/isa.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input from = {data, size};
    wj_target target = take_byte(&from) % WJ_TARGET_COUNT;
    unsigned lanes = wj_facts[target].wave32 && take_byte(&from) & 1 ? 32 : 64;
    uint32_t mode;
    take(&from, &mode, sizeof mode);
    size_t count = from.size / sizeof(uint32_t);
    if (!count)
        return 0;
    uint32_t *words = wj_allocate(count, sizeof *words);
    take(&from, words, count * sizeof *words);
    wj_instruction instruction;
    if (wj_decode(target, lanes, words, count, &instruction)) {
        char text[160];
        wj_disassemble(&instruction, text, sizeof text);
        REQUIRE(*text && instruction.word_count <= count);
    }
    wj_block block = wj_lift(target, lanes, mode, words, count);
    wj_block_free(&block);
    free(words);
    return 0;
}
