// Goes through a code object's instructions, a function at a time.
#pragma once

#include "isa/isa.h"
#include "object/code_objects.h"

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
