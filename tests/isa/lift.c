// Usage: isa_lift TARGET_NUMBER WAVE_SIZE. Reads lines of hexadecimal words. For each, prints the
// IR of its first block, an empty line, that IR as the CPU engines get it, and a line of dashes.
#include "ir/lift.h"
#include "ir/passes/tso.h"
#include "ir/validate.h"

#include <stdlib.h>

enum { MOST_WORDS = 64 };

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    wj_target target = strtoul(argv[1], NULL, 10) % WJ_TARGET_COUNT;
    unsigned lanes = strtoul(argv[2], NULL, 10);
    char line[MOST_WORDS * 9 + 2];
    while (fgets(line, sizeof line, stdin)) {
        uint32_t words[MOST_WORDS];
        size_t count = 0;
        for (char *at = line; *at != '\n' && count < MOST_WORDS; count++)
            words[count] = strtoul(at, &at, 16);
        wj_block block = wj_lift(target, lanes, 0, words, count);
        wj_block_validate(&block, "lifting");
        wj_block_print(&block, stdout);
        puts("");
        wj_lower_for_tso(&block);
        wj_block_validate(&block, "lowering for TSO");
        wj_block_print(&block, stdout);
        puts("---");
        wj_block_free(&block);
    }
    return EXIT_SUCCESS;
}
