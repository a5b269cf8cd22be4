// Recognises processes that were launched apart, but belong together and so share a daemon.
#pragma once

#include "daemon/config.h"

#include <sys/types.h>

// The same number in all ranks of a parallel job that have this host and configuration, or 0 for a
// process that is no rank.
uint64_t wj_job_of_rank(const wj_config *config);

// Likewise, but never 0: the first process that had the library preloaded forms a job with its
// descendants, of which `pid` is one.
uint64_t wj_job_of_preloaded(const wj_config *config, pid_t pid, pid_t *first);
