// The suppressions that wavejit ships, for what ROCm's libraries and common runtimes do.
#pragma once

#include "util/json/json.h"

typedef struct {
    const char *owner, *reason;
    const char *kinds;
    // Patterns that every side must match, or NULL. So that none hides a finding in the user's own
    // code, either the kernel has no such code in it, or the innermost frames must be the owner's.
    const char *kernels, *action;
    const char *files, *functions;
} wj_known_finding;

// NULL if the finding is not one of those.
const wj_known_finding *wj_known_finding_like(json_object *finding);
