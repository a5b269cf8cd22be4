#include "backend/cpu/jit/idle_time.h"

#include "util/guard.h"

#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A core's line in /proc/stat begins with these.
enum { CORE, USER, NICE, SYSTEM, IDLE, WAITING_FOR_DISK, FIELD_COUNT };

enum { LINE_BYTES = 128 };

// The file stays open and guarded, because the program may close descriptors at any moment.
static char *read_statistics(void) {
    static char text[CPU_SETSIZE * LINE_BYTES];
    static int fd;
    static pid_t opened_by;
    if (opened_by != getpid() || fd < 0) {
        opened_by = getpid();
        fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
        wj_guard(&fd);
    }
    wj_guard_pin();
    ssize_t length = pread(fd, text, sizeof text - 1, 0);
    wj_guard_unpin();
    text[length > 0 ? length : 0] = '\0';
    return text;
}

uint64_t wj_idle_time(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) < 0)
        return 0;
    uint64_t ticks = 0;
    char *rest = read_statistics();
    for (char *line = NULL; (line = strsep(&rest, "\n")) && strncmp(line, "cpu", 3) == 0;) {
        char *cursor = line + 3;
        if (!isdigit((unsigned char)*cursor)) // The sum of them all.
            continue;
        uint64_t fields[FIELD_COUNT];
        for (unsigned i = 0; i < FIELD_COUNT; i++)
            fields[i] = strtoull(cursor, &cursor, 10);
        if (CPU_ISSET(fields[CORE], &allowed))
            ticks += fields[IDLE] + fields[WAITING_FOR_DISK];
    }
    return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}
