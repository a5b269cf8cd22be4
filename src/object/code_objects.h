// Finds the GPU code in a file.
#pragma once

#include "object/elf.h"
#include "target/target.h"

typedef struct {
    wj_elf elf;       // Its image holds all its sections, and ends with them.
    wj_target target; // WJ_TARGET_COUNT for one that wavejit does not know.
} wj_code_object;

typedef void wj_object_visitor(const wj_code_object *object, void *context);

// Visits every code object, wherever in the file it is embedded, and in compressed bundles too.
// Returns false, with a message, if the file cannot be read or some of its code is damaged.
bool wj_visit_code_objects(const char *path, wj_object_visitor *visit, void *context);
// Likewise for a file that is mapped already. The path is for messages.
bool wj_visit_code_objects_in(wj_bytes file, const char *path, wj_object_visitor *visit,
                              void *context);
