// Reads the source where debug information puts a load or a store. Clang puts a load of `a[i]` at
// the name, and a store to it at the operator.
#pragma once

#include "report/symbols.h"

#include <stddef.h>

typedef struct {
    const char *name; // It has no terminator.
    size_t length;
    unsigned depth;  // How many subscripts follow it.
    bool is_changed; // Then a pointer in it may instead be what is stored through.
} wj_subscript_text;

// "" if it cannot be read.
const char *wj_source_line(const char *file, unsigned line);

// Whether the line has the name with a subscript anywhere.
bool wj_line_subscripts(const char *file, unsigned line, const char *name);

// False unless the access is plainly to an element of something that has a name.
bool wj_read_subscript(const wj_frame *place, bool is_store, wj_subscript_text *found);
