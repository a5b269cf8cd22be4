// Sends paths that belong to the GPUs into the daemon's tree. A *place* is a path as the kernel
// knows it; any other path here is the one that the program knows. All leave errno alone.
#pragma once

#include <fcntl.h>
#include <stdbool.h>

// The tree's own path fits a socket address, and what lies in it is short.
enum { WJ_PATH_BYTES = 512 };

// Returns `path` itself, or its place, written to `buffer`. `at` is as for openat.
const char *wj_path_redirect(int at, const char *path, char buffer[WJ_PATH_BYTES]);
#define WJ_REDIRECT_AT(at, path) wj_path_redirect(at, path, (char[WJ_PATH_BYTES]){0})
#define WJ_REDIRECT(path) WJ_REDIRECT_AT(AT_FDCWD, path)

// The end of a place in the tree that is its path, or NULL for any other place.
const char *wj_path_of_place(const char *place);
// Turns a canonical place into its path.
void wj_path_restore(char *place);

// The canonical place of a descriptor, or of the working directory for AT_FDCWD.
bool wj_place_of_descriptor(int fd, char place[WJ_PATH_BYTES]);
bool wj_place_in_tree(const char *path, char place[WJ_PATH_BYTES]);

// These take the canonical path of a folder of the host's.
bool wj_folder_has_gpu_entries(const char *folder);
bool wj_entry_belongs_to_gpus(const char *folder, const char *name);

// Whether a walk that starts there would meet the GPUs' files. One that starts at "/" is libc's.
bool wj_path_leads_to_gpus(int at, const char *path);
