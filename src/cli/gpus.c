#include "cli/gpus.h"

#include "cli/command.h"
#include "object/bundle.h"
#include "util/log.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int wj_gpus_command(char **arguments) {
    if (*arguments) {
        wj_log("gpus takes no arguments; put -- before a program of that name");
        return WJ_EXIT_USAGE;
    }
    puts("TARGET   PRODUCT   CUS  WAVE  LDS_KIB  VRAM_MIB  NAME");
    for (size_t i = 0; wj_device_preset(i); i++) {
        const wj_device *gpu = wj_device_preset(i);
        printf("%-8s %-9s %3u  %4u  %7u  %8" PRIu64 "  %s\n", gpu->name, gpu->product,
               gpu->compute_units, gpu->wave_size, gpu->lds_kib,
               wj_machine_of(gpu, 1).devices[0].vram_bytes >> 20, gpu->marketing_name);
    }
    return wj_finish_output();
}

bool wj_find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
    for (const char *folder = getenv("PATH"); folder;) {
        int length = (int)strcspn(folder, ":");
        (void)snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return true;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return false;
}

const wj_device *wj_gpu_for_program(const char *name) {
    char path[PATH_MAX];
    wj_bundle_targets targets = {0};
    if (wj_find_program(name, path))
        wj_read_bundle_targets(path, &targets);
    for (size_t i = 0; wj_device_preset(i); i++)
        if (wj_bundle_runs_on(&targets, wj_device_preset(i)))
            return wj_device_preset(i);
    return wj_device_preset(0);
}
