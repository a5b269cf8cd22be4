// The parts of /dev and /sys that describe a machine's GPUs.
#pragma once

#include "daemon/tree.h"
#include "protocol/ledger.h"

#include <sys/types.h>

// /dev/kfd, the module and the KFD topology, in which node 0 is the host and GPUs follow.
void wj_sysfs_write_kfd(wj_tree *tree, const wj_machine *machine);

// /dev/dri, the DRM class and the PCI devices.
void wj_sysfs_write_drm(wj_tree *tree, const wj_machine *machine);

// What is in use, in all and by one client. These may be written again. Without a ledger, nothing
// is.
void wj_sysfs_write_usage(wj_tree *tree, const wj_machine *machine, const wj_ledger *ledger);
void wj_sysfs_write_process(wj_tree *tree, const wj_machine *machine, const wj_ledger *ledger,
                            uint32_t account, pid_t pid);
void wj_sysfs_remove_process(const wj_tree *tree, pid_t pid);
