// Reads lines of hexadecimal words. For each, prints the word count and the text of the gfx90a
// instruction that it starts with, or 0.
#include "isa/isa.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char line[128];
    while (fgets(line, sizeof line, stdin)) {
        uint32_t words[WJ_MAX_INSTRUCTION_WORDS];
        int count = sscanf(line, "%x %x %x %x", &words[0], &words[1], &words[2], &words[3]);
        if (count < 1)
            return EXIT_FAILURE;
        // An exact copy lets AddressSanitizer see a read past the last word.
        uint32_t *exact = malloc(count * sizeof *exact);
        memcpy(exact, words, count * sizeof *exact);
        wj_instruction instruction;
        char text[WJ_DISASSEMBLY_SIZE] = "";
        bool legal = wj_decode(WJ_GFX90A, 64, exact, count, &instruction);
        if (legal)
            wj_disassemble(&instruction, text, sizeof text);
        printf("%u %s\n", legal ? instruction.word_count : 0, text);
        free(exact);
    }
    return EXIT_SUCCESS;
}
