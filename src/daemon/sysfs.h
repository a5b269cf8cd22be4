// The parts of /dev and /sys that describe a machine's GPUs.
#pragma once

#include "base/device.h"
#include "daemon/tree.h"

// /dev/kfd, the module and the KFD topology, in which node 0 is the host and GPUs follow.
void wj_sysfs_write_kfd(wj_tree *tree, const wj_machine *machine);

// /dev/dri, the DRM class and the PCI devices.
void wj_sysfs_write_drm(wj_tree *tree, const wj_machine *machine);
