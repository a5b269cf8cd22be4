// The targets that a HIP program was built for, as its file shows them.
#pragma once

#include "target/device.h"

#include <stdbool.h>

enum { WJ_MAX_BUNDLE_TARGETS = 64, WJ_BUNDLE_NAME_BYTES = 128 };

typedef struct {
    size_t count;
    char names[WJ_MAX_BUNDLE_TARGETS][WJ_BUNDLE_NAME_BYTES]; // Like "gfx90a:xnack-".
} wj_bundle_targets;

// From its first offload bundle, plain or compressed. Finds none where there is no telling: no HIP
// code, a damaged bundle, or portable code.
void wj_read_bundle_targets(const char *path, wj_bundle_targets *targets);

bool wj_bundle_runs_on(const wj_bundle_targets *targets, const wj_device *device);
