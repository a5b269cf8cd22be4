// The targets that a program was built for, as its file shows them.
#pragma once

#include "target/target_id.h"

#include <stdbool.h>

enum { WJ_MAX_BUNDLE_TARGETS = 64, WJ_BUNDLE_NAME_BYTES = 128 };

typedef struct {
    size_t count;
    bool is_portable;
    char names[WJ_MAX_BUNDLE_TARGETS][WJ_BUNDLE_NAME_BYTES]; // Like "gfx90a:xnack-".
} wj_bundle_targets;

// From HIP's offload bundles, plain or compressed, or else from the code objects of OpenMP or
// OpenACC. A damaged bundle is passed over. Portable code, which runs on any GPU, is not named.
void wj_read_all_bundle_targets(const char *path, wj_bundle_targets *targets);
// Reads only the first bundle, since a program may have thousands. Finds none if that has portable
// code, since there is no telling then.
void wj_read_bundle_targets(const char *path, wj_bundle_targets *targets);

// The features that all its code for a GPU agrees on. The processor is empty if it has none.
wj_target_id wj_bundle_needs(const wj_bundle_targets *targets, const wj_device *device);
bool wj_bundle_runs_on(const wj_bundle_targets *targets, const wj_device *device);
