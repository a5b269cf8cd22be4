// Sends paths that belong to the GPUs into the daemon's tree.
#pragma once

// The tree's own path fits a socket address, and what lies in it is short.
enum { WJ_PATH_BYTES = 512 };

// Returns `path` itself, or its place in the tree, written to `buffer`.
const char *wj_path_redirect(const char *path, char buffer[WJ_PATH_BYTES]);
#define WJ_REDIRECT(path) wj_path_redirect(path, (char[WJ_PATH_BYTES]){0})

// Turns a canonical path in the tree back into the one that the program knows.
void wj_path_restore(char *path);
