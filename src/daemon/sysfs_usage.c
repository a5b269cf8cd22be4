// The files whose values change, which rocm-smi reads.
#include "daemon/sysfs.h"

#include <inttypes.h>
#include <stdio.h>

#define PROCESSES "sys/devices/virtual/kfd/kfd/proc"

static bool runs_kernel(const wj_ledger *ledger, uint32_t gpu) {
    wj_kernel_report kernel;
    for (uint32_t account = 0; account < ledger->account_limit; account++)
        for (unsigned place = 0; place < WJ_LISTED_KERNELS; place++)
            if (wj_activity_read(&ledger->activity[account], place, &kernel) && kernel.gpu == gpu)
                return true;
    return false;
}

void wj_sysfs_write_usage(wj_tree *tree, const wj_machine *machine, const wj_ledger *ledger) {
    wj_tree_enter(tree, PROCESSES);
    for (uint32_t gpu = 0; gpu < machine->count; gpu++) {
        uint64_t used = ledger ? wj_ledger_used(ledger, gpu) : 0;
        wj_tree_enter(tree, "sys/class/drm/card%u/device", gpu);
        wj_tree_replace(tree, "mem_info_vram_used", used);
        wj_tree_replace(tree, "mem_info_vis_vram_used", used);
        wj_tree_replace(tree, "gpu_busy_percent", ledger && runs_kernel(ledger, gpu) ? 100 : 0);
    }
}

void wj_sysfs_write_process(wj_tree *tree, const wj_machine *machine, const wj_ledger *ledger,
                            uint32_t account, pid_t pid) {
    wj_tree_enter(tree, PROCESSES "/%d/queues", pid);
    wj_tree_enter(tree, PROCESSES "/%d", pid);
    wj_tree_replace(tree, "pasid", account + 1);
    for (uint32_t gpu = 0; gpu < machine->count; gpu++) {
        uint32_t gpu_id = machine->devices[gpu].gpu_id;
        uint64_t used = ledger->vram[account][gpu];
        char name[32];
        (void)snprintf(name, sizeof name, "vram_%" PRIu32, gpu_id);
        wj_tree_enter(tree, PROCESSES "/%d", pid);
        wj_tree_replace(tree, name, used);
        // rocm-smi shows nothing of a process that lacks these two, which are not counted.
        (void)snprintf(name, sizeof name, "sdma_%" PRIu32, gpu_id);
        wj_tree_replace(tree, name, 0);
        wj_tree_enter(tree, PROCESSES "/%d/stats_%" PRIu32, pid, gpu_id);
        wj_tree_replace(tree, "cu_occupancy", 0);
        // It finds a process's GPUs by its queues, of which the daemon knows nothing.
        if (used) {
            wj_tree_enter(tree, PROCESSES "/%d/queues/%u", pid, gpu);
            wj_tree_replace(tree, "gpuid", gpu_id);
        }
    }
}

void wj_sysfs_remove_process(const wj_tree *tree, pid_t pid) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" PROCESSES "/%d", tree->root, pid) < PATH_MAX)
        wj_tree_remove(path);
}
