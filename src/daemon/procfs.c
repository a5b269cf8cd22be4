#include "daemon/procfs.h"

#include "util/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_entry(pid_t pid, const char *name) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

bool wj_procfs_facts(pid_t pid, wj_process_facts *facts) {
    FILE *file = open_entry(pid, "stat");
    if (!file)
        return false;
    char line[1024];
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    (void)fclose(file);
    // The name stands in brackets, and may hold more of them.
    const char *name = strchr(line, '(');
    const char *end = strrchr(line, ')');
    if (!name || !end)
        return false;
    (void)snprintf(facts->name, sizeof facts->name, "%.*s", (int)(end - name - 1), name + 1);
    return sscanf(end + 1,
                  "%*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                  "%" SCNu64,
                  &facts->parent, &facts->start) == 2;
}

char *wj_procfs_variable(pid_t pid, const char *name) {
    FILE *file = open_entry(pid, "environ");
    if (!file)
        return NULL;
    char *entry = NULL, *value = NULL;
    size_t room = 0, length = strlen(name);
    while (!value && getdelim(&entry, &room, '\0', file) > 0)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            value = wj_copy_text(entry + length + 1);
    free(entry);
    (void)fclose(file);
    return value;
}
