// Usage: isa_disassemble TARGET WAVE_SIZE. Reads lines of hexadecimal words. For each, prints the
// word count and the text of the instruction that it starts with, or 0.
#include "isa/isa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    wj_target target = 0;
    while (argc == 3 && target < WJ_TARGET_COUNT && strcmp(wj_target_name(target), argv[1]) != 0)
        target++;
    if (argc != 3 || target == WJ_TARGET_COUNT)
        return EXIT_FAILURE;
    unsigned wave_size = strtoul(argv[2], NULL, 10);
    char line[128];
    while (fgets(line, sizeof line, stdin)) {
        uint32_t words[WJ_MAX_INSTRUCTION_WORDS];
        size_t count = 0;
        for (char *at = line; *at != '\n' && count < WJ_MAX_INSTRUCTION_WORDS; count++)
            words[count] = strtoul(at, &at, 16);
        if (count == 0)
            return EXIT_FAILURE;
        // An exact copy lets AddressSanitizer see a read past the last word.
        uint32_t *exact = malloc(count * sizeof *exact);
        memcpy(exact, words, count * sizeof *exact);
        wj_instruction instruction;
        char text[WJ_DISASSEMBLY_SIZE] = "";
        bool legal = wj_decode(target, wave_size, exact, count, &instruction);
        if (legal)
            wj_disassemble(&instruction, text, sizeof text);
        printf("%u %s\n", legal ? instruction.word_count : 0, text);
        free(exact);
    }
    return EXIT_SUCCESS;
}
