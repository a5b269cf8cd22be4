#include "cli/job.h"

#include "daemon/procfs.h"
#include "protocol/wire.h"
#include "util/util.h"

#define XXH_INLINE_ALL
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

// The first variable marks a rank, and the others help to tell jobs apart. The first row that fits
// is taken, so launchers that run inside another's allocation come before it.
static const struct {
    const char *variables[4];
    bool by_ancestor; // No variable names the job, so the process that started the ranks does.
} launchers[] = {
    {.variables = {"PMIX_NAMESPACE", "PMIX_SERVER_TMPDIR", "OMPI_MCA_orte_hnp_uri"}},
    {.variables = {"OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"}},
    {.variables = {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {.variables = {"MPI_LOCALNRANKS"}, .by_ancestor = true}, // MPICH and Intel MPI.
    {.variables = {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_CLUSTER_NAME"}},
};

static uint64_t mix(uint64_t hash, const void *bytes, size_t size) {
    return XXH64(bytes, size, hash);
}

static uint64_t mix_text(uint64_t hash, const char *text) {
    return mix(hash, text ? text : "", text ? strlen(text) + 1 : 0);
}

static uint64_t mix_process(uint64_t hash, pid_t pid) {
    wj_process_facts facts = {0};
    wj_procfs_facts(pid, &facts);
    return mix(mix(hash, &pid, sizeof pid), &facts.start, sizeof facts.start);
}

static pid_t parent_of(pid_t pid) {
    wj_process_facts facts;
    return wj_procfs_facts(pid, &facts) ? facts.parent : 0;
}

// The furthest of `pid` and its unbroken line of ancestors whose variable holds `part`.
static pid_t first_with(pid_t pid, const char *variable, const char *part) {
    pid_t parent = parent_of(pid);
    char *value = parent ? wj_procfs_variable(parent, variable) : NULL;
    bool inherited = value && strstr(value, part);
    free(value);
    return inherited ? first_with(parent, variable, part) : pid;
}

// Hosts may share a temporary folder, as namespaces on one machine do.
static uint64_t hash_surroundings(const wj_config *config) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    uint64_t hash = mix_text((uint64_t)WJ_WIRE_VERSION << 32 | geteuid(), host);
    return mix_text(hash, wj_config_write(config));
}

uint64_t wj_job_of_rank(const wj_config *config) {
    for (size_t i = 0; i < WJ_COUNT(launchers); i++) {
        const char *const *variables = launchers[i].variables;
        if (!getenv(variables[0]))
            continue;
        uint64_t hash = hash_surroundings(config);
        if (launchers[i].by_ancestor)
            hash = mix_process(hash, parent_of(first_with(getpid(), variables[0], "")));
        for (; *variables; variables++)
            hash = mix_text(hash, getenv(*variables));
        return hash | 1;
    }
    return 0;
}

uint64_t wj_job_of_preloaded(const wj_config *config, pid_t pid, pid_t *first) {
    *first = first_with(pid, "LD_PRELOAD", "libwavejit.so");
    uint64_t job = wj_job_of_rank(config);
    return job ? job : mix_process(hash_surroundings(config), *first);
}
