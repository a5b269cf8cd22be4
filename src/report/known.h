// The suppressions that wavejit ships, for what ROCm's libraries and common runtimes do.
#pragma once

#include "util/json/json.h"

typedef struct {
    const char *owner, *reason;
    // The rest are patterns that must match, or NULL.
    const char *kinds, *message, *advice;
    const char *allocator;  // For any call that led to the allocation.
    const char *flag_files; // For the innermost frame that read the flag.
    // These are for every side. So that none hides a finding in the user's own code, either the
    // side is in the body of a kernel that has no such code, or its innermost frame is the owner's.
    const char *kernels, *action;
    const char *launcher; // The library that called the runtime.
    const char *files;
    // For these, one side is enough.
    const char *instructions, *functions;
} wj_known_finding;

// NULL if the finding is not one of those.
const wj_known_finding *wj_known_finding_like(json_object *finding);
