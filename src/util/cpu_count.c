#include "util/cpu_count.h"

#include "util/util.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Reads the first `count` numbers of a file. A word such as "max" reads as 0.
static void read_numbers(const char *folder, const char *name, long *numbers, int count) {
    char path[PATH_MAX + 32];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    char *cursor = line;
    for (int i = 0; i < count; i++)
        numbers[i] = strtol(cursor, &cursor, 10);
}

static unsigned quota_of(const char *folder, bool unified) {
    long quota_and_period[2];
    if (unified) {
        read_numbers(folder, "cpu.max", quota_and_period, 2);
    } else {
        read_numbers(folder, "cpu.cfs_quota_us", &quota_and_period[0], 1);
        read_numbers(folder, "cpu.cfs_period_us", &quota_and_period[1], 1);
    }
    long quota = quota_and_period[0];
    long period = quota_and_period[1];
    return quota > 0 && period > 0 ? (unsigned)((quota + period - 1) / period) : UINT_MAX;
}

static unsigned quota_with_ancestors(const char *mount, char *group, bool unified) {
    unsigned limit = UINT_MAX;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", mount, unified ? "" : "/cpu", group);
        unsigned quota = quota_of(folder, unified);
        limit = WJ_MIN(limit, quota);
        char *slash = strrchr(group, '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

unsigned wj_cgroup_cpu_limit(const char *membership, const char *mount) {
    unsigned limit = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return limit;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        // ID:CONTROLLERS:GROUP, where the unified hierarchy lists no controller.
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        bool unified = controllers[0] == '\0';
        if (unified || lists_cpu(controllers)) {
            unsigned quota = quota_with_ancestors(mount, group, unified);
            limit = WJ_MIN(limit, quota);
        }
    }
    fclose(file);
    return limit;
}

unsigned wj_cpu_count(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    unsigned limit = wj_cgroup_cpu_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    return cores < 1 ? 1 : WJ_MIN((unsigned)cores, limit);
}
