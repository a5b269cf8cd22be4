// Finds the GPU code in a file, and goes through its instructions.
#pragma once

#include "isa/isa.h"

typedef struct {
    const uint8_t *bytes; // An ELF image whose section headers and sections lie within `size`.
    size_t size;
    wj_target target; // WJ_TARGET_COUNT for one that wavejit does not know.
} wj_code_object;

typedef void wj_object_visitor(const wj_code_object *object, void *context);

// Visits every code object, wherever in the file it is embedded, and in compressed bundles too.
// Returns false, with a message, if the file cannot be read or some of its code is damaged.
bool wj_visit_code_objects(const char *path, wj_object_visitor *visit, void *context);

typedef struct {
    uint64_t address;
    const char *label; // The function that starts here, or NULL.
    unsigned wave_size;
    bool is_legal; // Otherwise `instruction` has one word, and nothing else.
    wj_instruction instruction;
    const uint8_t *bytes, *end; // The code from here to the next function.
} wj_code_line;

typedef void wj_line_visitor(const wj_code_line *line, void *context);

void wj_visit_instructions(const wj_code_object *object, wj_line_visitor *visit, void *context);
