// Turns offsets in ELF files into symbols and source lines. A file stays open once it is used, and
// the strings last as long.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { WJ_MOST_FRAMES = 64 };

typedef struct {
    const char *function, *file; // Either may be NULL.
    unsigned line, column;       // Or 0.
    Dwarf_Die *scope;            // The function or the inlined call, or NULL.
} wj_frame;

typedef struct {
    const char *symbol; // Mangled, or NULL.
    uint64_t offset;    // From the symbol, or else as it was given.
    unsigned frame_count;
    wj_frame frames[WJ_MOST_FRAMES]; // Each was inlined in the next.
} wj_location;

typedef struct wj_module wj_module;

// A file that cannot be read gives a module that knows nothing.
wj_module *wj_module_at(const char *path);
wj_module *wj_module_of(void *bytes, uint64_t size);

void wj_locate(wj_module *module, uint64_t offset, wj_location *found);

// The innermost frame without its function, which is much quicker to find.
wj_frame wj_line_of(wj_module *module, uint64_t offset);

// The function that holds an offset, and the innermost call that is inlined there, or else that
// function again. Says whether there is one.
bool wj_functions_at(wj_module *module, uint64_t offset, Dwarf_Die *outer, Dwarf_Die *inner);

// The compilation units in turn, and then NULL.
Dwarf_Die *wj_unit_of(wj_module *module, size_t index);

// The code from an offset on, as far as its section goes.
const uint32_t *wj_words_at(wj_module *module, uint64_t offset, size_t *count);

// Whether a function's symbol has a kernel descriptor's beside it.
bool wj_is_kernel(wj_module *module, const char *symbol);

// Whether a path is of the file that a user has named, whole or by its end.
bool wj_is_file(const char *path, const char *name);

// NULL unless it is a regular file, as debug information may name anything.
FILE *wj_open_source(const char *path);

// Whether a source file is a compiler's, a library's or a package's.
bool wj_is_installed(const char *file);

// The innermost frame that is not in an installed header, or failing that the innermost, or NULL.
const wj_frame *wj_users_frame(const wj_location *location);
