// Writes and removes trees of small files.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

// After a failure nothing more is written, so callers check `error` once, at the end.
typedef struct {
    const char *root;
    char folder[PATH_MAX];
    int error; // An errno value.
} wj_tree;

// Makes a folder, with its parents, and directs what follows into it. The path is below the root.
__attribute__((format(printf, 2, 3))) void wj_tree_enter(wj_tree *tree, const char *format, ...);

__attribute__((format(printf, 3, 4))) void wj_tree_file(wj_tree *tree, const char *name,
                                                        const char *format, ...);
__attribute__((format(printf, 3, 4))) void wj_tree_link(wj_tree *tree, const char *name,
                                                        const char *format, ...);

void wj_tree_bytes(wj_tree *tree, const char *name, const void *bytes, size_t size);

// A file of one number. If it exists, a reader sees either the old one or the new.
void wj_tree_replace(wj_tree *tree, const char *name, uint64_t number);

// An empty file that stands for a character device, marked with the sticky bit for the shim.
void wj_tree_node(wj_tree *tree, const char *name);

void wj_tree_remove(const char *path);
