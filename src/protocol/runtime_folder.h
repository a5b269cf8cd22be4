// The folder in which the shared daemon listens, and that of this process's own daemon.
#pragma once

#include <limits.h>
#include <stdbool.h>

// WAVEJIT_RUNTIME_DIR, else ROCJITSU_RUNTIME_DIR, else a default for this user. It need not exist.
// Returns false for the default.
bool wj_runtime_folder_name(char name[PATH_MAX]);

typedef enum { WJ_FOLDER_USABLE, WJ_FOLDER_MISSING, WJ_FOLDER_REFUSED } wj_folder_state;

// Gives the canonical path of a folder that is this user's, and short enough to hold a socket. A
// refusal is logged.
wj_folder_state wj_runtime_folder_resolve(const char *name, char folder[PATH_MAX]);

// What was set, else what the launcher named, else NULL. This looks for no daemon, and starts none.
const char *wj_current_daemon(void);
void wj_set_current_daemon(const char *folder);
