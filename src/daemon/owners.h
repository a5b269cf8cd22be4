// The processes that a daemon must outlive, though they may not be its clients just now.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int pidfd; // -1 where the kernel has none.
} wj_owner;

typedef struct {
    wj_owner *list;
    size_t count;
    uint64_t first_start; // No descendant of an owner is older.
} wj_owners;

wj_owner wj_owner_open(pid_t pid);

// Takes over the descriptor.
void wj_owners_add(wj_owners *owners, wj_owner owner);
void wj_owners_forget_ended(wj_owners *owners);

// Adds the processes that were started with `folder` as their daemon's, and outlived their parents.
void wj_owners_add_descendants(wj_owners *owners, const char *folder);
