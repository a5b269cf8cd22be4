// The folders of private daemons. A daemon holds a lock on its own for as long as it lives.
#pragma once

#include <limits.h>

// Makes a folder, and returns a descriptor that holds its lock, or -1 with errno set. The path is
// canonical, so that the shim can take it off the front of what realpath returns.
int wj_folder_make_private(char folder[PATH_MAX]);

// Removes the folders beside this one that killed daemons left.
void wj_folder_sweep_beside(const char *folder);
