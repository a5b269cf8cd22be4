// Recognises processes that were launched apart, but belong together and so share a daemon.
#pragma once

#include "daemon/config.h"

#include <sys/types.h>

// The same number in all ranks of a parallel job that have this host and configuration, or 0 for a
// process that is no rank.
uint64_t wj_job_of_rank(const wj_config *config);
