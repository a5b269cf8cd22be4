#include "daemon/owners.h"

#include "daemon/procfs.h"
#include "protocol/wire.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

wj_owner wj_owner_open(pid_t pid) {
    return (wj_owner){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
}

void wj_owners_add(wj_owners *owners, wj_owner owner) {
    wj_owners_forget_ended(owners);
    wj_process_facts facts;
    if (wj_procfs_facts(owner.pid, &facts) &&
        (!owners->first_start || facts.start < owners->first_start))
        owners->first_start = facts.start;
    owners->list = wj_reallocate(owners->list, owners->count + 1, sizeof owner);
    owners->list[owners->count++] = owner;
}

static bool has_ended(wj_owner owner) {
    if (owner.pidfd >= 0)
        return poll(&(struct pollfd){.fd = owner.pidfd, .events = POLLIN}, 1, 0) > 0;
    return owner.pid <= 0 || (kill(owner.pid, 0) < 0 && errno == ESRCH);
}

void wj_owners_forget_ended(wj_owners *owners) {
    size_t kept = 0;
    for (size_t i = 0; i < owners->count; i++) {
        if (!has_ended(owners->list[i]))
            owners->list[kept++] = owners->list[i];
        else if (owners->list[i].pidfd >= 0)
            close(owners->list[i].pidfd);
    }
    owners->count = kept;
}

static bool is_descendant(const wj_owners *owners, pid_t pid, const char *folder) {
    wj_process_facts facts;
    if (pid == getpid() || !wj_procfs_facts(pid, &facts) || facts.start < owners->first_start)
        return false;
    char *value = wj_procfs_variable(pid, WJ_FOLDER_VARIABLE);
    bool found = value && strcmp(value, folder) == 0;
    free(value);
    return found;
}

void wj_owners_add_descendants(wj_owners *owners, const char *folder) {
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry = NULL; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && is_descendant(owners, pid, folder))
            wj_owners_add(owners, wj_owner_open(pid));
    }
    if (processes)
        closedir(processes);
}
