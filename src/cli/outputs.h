// The files that a watched run writes at its end. Failures are logged.
#pragma once

#include "cli/watching.h"
#include "report/journals.h"

#include <sys/stat.h>

typedef struct {
    json_object *report;
    const wj_journals *journals;
    uint64_t start, end;
    const struct stat *before; // From wj_outputs_check.
    json_object *coverage;     // If an output needs it.
} wj_run_results;

// Finds out before a long run whether they can be written. It changes no file, and notes how each
// stood.
bool wj_outputs_check(const wj_watching *watching, struct stat before[WJ_OUTPUTS]);
bool wj_outputs_write(const wj_watching *watching, const wj_run_results *results);
