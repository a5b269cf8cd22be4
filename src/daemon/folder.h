// The folders of daemons. A daemon holds a lock on its own for as long as it lives. Paths are
// canonical, so that the shim can take them off the front of what realpath returns.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char path[PATH_MAX];
    int lock;
    bool is_temporary; // All of it is the daemon's. Otherwise only the socket and the tree are.
    ino_t socket_inode;
} wj_folder;

// These two give a locked folder with no socket or tree in it. A failure is logged.
bool wj_folder_claim_private(wj_folder *folder);
bool wj_folder_claim_shared(wj_folder *folder);

// Finds or makes the folder of a job, without locking it. A failure is logged.
bool wj_folder_find_for_job(wj_folder *folder, uint64_t job);
// Locks and empties it, unless another process has it.
bool wj_folder_try_claim(wj_folder *folder);

// Returns the listening socket, or -1 with errno set.
int wj_folder_listen(wj_folder *folder);

// Removes what is the daemon's.
void wj_folder_clean(const wj_folder *folder);

// Removes the temporary folders beside this one that killed daemons left.
void wj_folder_sweep_beside(const wj_folder *folder);
// Likewise for any that match `names`, hold the file `marker`, and that nobody has locked.
void wj_folder_sweep(const char *beside, const char *names, const char *marker);
