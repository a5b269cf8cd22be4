#include "engine/service/idle_time.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A core's line in /proc/stat begins with these.
enum { CORE, USER, NICE, SYSTEM, IDLE, WAITING_FOR_DISK, FIELD_COUNT };

uint64_t wj_idle_time(void) {
    cpu_set_t allowed;
    FILE *file = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                     ? fopen("/proc/stat", "re")
                     : NULL;
    if (!file)
        return 0;
    uint64_t ticks = 0;
    char line[256];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        char *cursor = line + 3;
        if (!isdigit((unsigned char)*cursor)) // The sum of them all.
            continue;
        uint64_t fields[FIELD_COUNT];
        for (unsigned i = 0; i < FIELD_COUNT; i++)
            fields[i] = strtoull(cursor, &cursor, 10);
        if (CPU_ISSET(fields[CORE], &allowed))
            ticks += fields[IDLE] + fields[WAITING_FOR_DISK];
    }
    fclose(file);
    return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}
