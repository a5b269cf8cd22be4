// Recognises the files that stand for /dev/kfd and the DRM nodes. It goes by inode, so a descriptor
// keeps its identity however it was duplicated, inherited or passed.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum { WJ_KFD_MAJOR = 511 };

// Spares most entries of a listing a look at their status.
bool wj_node_may_be_named(const char *name);

// These return the node's device number, or 0 for any other file. They leave errno alone.
dev_t wj_node_of_file(mode_t mode, dev_t filesystem, ino_t inode);
dev_t wj_node_of_descriptor(int fd);

// Makes a node's status that of a character device.
void wj_node_disguise(struct stat *status);
