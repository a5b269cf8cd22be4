#include "settings.h"

#include "errors.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <rocshmem/layout.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

// The innermost launcher comes first: torchrun may itself run under the others.
static const struct launcher {
    const char *rank, *size, *local_size, *job[4];
} launchers[] = {
    {"RANK",
     "WORLD_SIZE",
     "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"}},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "PMIX_SERVER_URI2", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {NULL}},
};

// FNV-1a.
static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

// Leaves `value` alone if the variable is not set. K, M and G are powers of 1024.
static bool read_number(const char *call, const char *name, uint64_t most, uint64_t *value) {
    const char *text = getenv(name), *units = "KMG", *unit;
    if (!text || !*text)
        return true;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (*end && (unit = strchr(units, toupper(*end)))) {
        *value = rocshmemx_bytes(*value, 1 << 10 * (unit - units + 1));
        end++;
    }
    return (isdigit(*text) && !*end && !errno && *value <= most) ||
           wj_fail(call, "%s is '%s', which is not a number up to %zu", name, text, (size_t)most);
}

// MPICH's ranks get no name for their job, but each has a socket to the process that started them.
static pid_t starter(void) {
    const char *descriptor = getenv("PMI_FD");
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = descriptor && !getsockopt(atoi(descriptor), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return known ? peer.pid : getppid();
}

static uint64_t job_of(const struct launcher *launcher, uint64_t hash) {
    bool named = false;
    for (size_t i = 0; i < sizeof launcher->job / sizeof *launcher->job; i++) {
        const char *value = launcher->job[i] ? getenv(launcher->job[i]) : NULL;
        if (value)
            hash = mix(hash, value, strlen(value) + 1);
        named |= value != NULL;
    }
    pid_t pid = named ? 0 : starter();
    return mix(hash, &pid, sizeof pid);
}

static bool ask_launcher(const char *call, struct wj_settings *settings) {
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const struct launcher *launcher = &launchers[i];
        if (!getenv(launcher->rank) || !getenv(launcher->size))
            continue;
        uint64_t rank = 0, size = 0;
        if (!read_number(call, launcher->rank, INT_MAX, &rank) ||
            !read_number(call, launcher->size, INT_MAX, &size))
            return false;
        uint64_t local = size;
        if (!read_number(call, launcher->local_size, INT_MAX, &local))
            return false;
        settings->my_pe = rank;
        settings->n_pes = size;
        settings->job = job_of(launcher, settings->job);
        return local == size ||
               wj_fail(call, "this library is for one node, which has only %d of the %d PEs",
                       (int)local, (int)size);
    }
    return true;
}

bool wj_read_settings(const char *call, const rocshmem_init_attr_t *attr,
                      struct wj_settings *settings) {
    *settings = (struct wj_settings){.n_pes = 1, .job = 0xcbf29ce484222325};
    if (attr) {
        settings->my_pe = attr->rank;
        settings->n_pes = attr->nranks;
        settings->job = mix(settings->job, &attr->uid, sizeof attr->uid);
    } else if (!ask_launcher(call, settings)) {
        return false;
    }
    if (settings->n_pes < 1 || settings->n_pes > ROCSHMEMX_MAX_PES)
        return wj_fail(call, "a job has 1 to %d PEs, not %d", ROCSHMEMX_MAX_PES, settings->n_pes);
    if (settings->my_pe < 0 || settings->my_pe >= settings->n_pes)
        return wj_mistake(call, ROCSHMEMX_BAD_PE, settings->my_pe, settings->n_pes);

    uint64_t heap_size = 1024 * MIB, seconds = 60;
    if (!read_number(call, "ROCSHMEM_HEAP_SIZE", (uint64_t)MIB * MIB, &heap_size) ||
        !read_number(call, "ROCSHMEM_BOOTSTRAP_TIMEOUT", INT_MAX, &seconds))
        return false;
    settings->heap_size = (heap_size + ROCSHMEMX_GRANULE - 1) & -(uint64_t)ROCSHMEMX_GRANULE;
    settings->start_seconds = seconds;
    for (int pool = 0; pool < WJ_POOLS; pool++) {
        uint64_t size = wj_pools[pool].usual_size;
        if (!read_number(call, wj_pools[pool].variable, UINT32_MAX, &size))
            return false;
        settings->pool_sizes[pool] = size;
    }
    return true;
}
