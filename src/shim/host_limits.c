#include "shim/host_limits.h"

#include "util/log.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static atomic_bool has_runtime;

// ROCm's compiler library builds HIP's own kernels there, at the first launch.
static void check_temporary_folder(void) {
    const char *named = getenv("TMPDIR");
    const char *folder = named && *named ? named : "/tmp";
    char trial[PATH_MAX];
    (void)snprintf(trial, sizeof trial, "%s/wavejit-trial-XXXXXX", folder);
    if (mkdtemp(trial))
        rmdir(trial);
    else
        wj_log("cannot write in %s: %m; ROCm may fail until TMPDIR names a writable folder",
               folder);
}

void wj_check_host_for_runtime(void) {
    int saved_errno = errno;
    if (!atomic_exchange(&has_runtime, true))
        check_temporary_folder();
    errno = saved_errno;
}

void wj_explain_refused_mapping(size_t bytes) {
    static atomic_bool explained;
    struct rlimit limit;
    if (errno == ENOMEM && has_runtime && getrlimit(RLIMIT_AS, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY && !atomic_exchange(&explained, true))
        wj_log("the host refuses %zu MiB more of address space; ulimit -v allows %lu MiB in all",
               (bytes + (1 << 20) - 1) >> 20, limit.rlim_cur >> 20);
}
