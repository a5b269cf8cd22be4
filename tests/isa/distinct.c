// Usage: isa_distinct FOLDER FILE... Writes each different instruction in the files' GPU code once,
// to FOLDER/TARGET-WAVE_SIZE.bin, and prints how many there were in all. Words that wavejit refuses
// are written with those that follow, so that another disassembler can say what they are.
#include "report/code_lines.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char *folder;
static FILE *outputs[WJ_TARGET_COUNT][2];
static size_t total;

// A set of 64-bit hashes, among which a collision is too unlikely to matter.
static uint64_t *seen;
static size_t seen_count, capacity;

static bool insert(uint64_t hash) {
    size_t at = hash & (capacity - 1);
    while (seen[at] && seen[at] != hash)
        at = (at + 1) & (capacity - 1);
    bool is_new = !seen[at];
    seen[at] = hash;
    return is_new;
}

static void grow(void) {
    uint64_t *old = seen;
    size_t old_capacity = capacity;
    capacity = capacity ? 2 * capacity : 1024;
    seen = wj_allocate(capacity, sizeof *seen);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            insert(old[i]);
    free(old);
}

static FILE *output_for(wj_target target, unsigned wave_size) {
    FILE **output = &outputs[target][wave_size == 64];
    if (!*output) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/%s-%u.bin", folder, wj_target_name(target),
                       wave_size);
        *output = fopen(path, "w");
    }
    if (!*output)
        exit(EXIT_FAILURE);
    return *output;
}

static void note_line(const wj_code_line *line, void *context) {
    (void)context;
    static const uint32_t nops[] = {0xbf800000, 0xbf800000, 0xbf800000, 0xbf800000};
    wj_target target = line->instruction.target;
    size_t size = line->is_legal ? line->instruction.word_count * sizeof(uint32_t)
                                 : WJ_MIN((size_t)(line->end - line->bytes) & ~3u, sizeof nops);
    total++;
    if (2 * seen_count >= capacity)
        grow();
    if (!insert(XXH3_64bits_withSeed(line->bytes, size, target + line->wave_size)))
        return;
    seen_count++;
    FILE *output = output_for(target, line->wave_size);
    if (fwrite(line->bytes, size, 1, output) != 1 ||
        (!line->is_legal && fwrite(nops, sizeof nops, 1, output) != 1))
        exit(EXIT_FAILURE);
}

static void note_object(const wj_code_object *object, void *context) {
    if (object->target != WJ_TARGET_COUNT)
        wj_visit_instructions(object, note_line, context);
}

int main(int argc, char **argv) {
    folder = argv[1];
    for (int i = 2; i < argc; i++)
        if (!wj_visit_code_objects(argv[i], note_object, NULL))
            return EXIT_FAILURE;
    printf("%zu\n", total);
    return fflush(NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
