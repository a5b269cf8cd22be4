// Reads the source where debug information puts a load or a store. Clang puts a load of `a[i]` at
// the name, and a store to it at the operator.
#pragma once

#include "report/symbols.h"

#include <stddef.h>

typedef struct {
    const char *name; // It has no terminator.
    size_t length;
    unsigned depth; // How many subscripts follow it.
} wj_subscript_text;

// False unless the access is plainly to an element of something that has a name.
bool wj_read_subscript(const wj_frame *place, bool is_store, wj_subscript_text *found);
