// The files that a watched run writes at its end. Failures are logged.
#pragma once

#include "cli/watching.h"
#include "report/journals.h"

typedef struct {
    json_object *report;
    const wj_journals *journals;
    uint64_t start, end;
} wj_run_results;

// Finds out before a long run whether they can be written. It changes no file.
bool wj_outputs_check(const wj_watching *watching);
bool wj_outputs_write(const wj_watching *watching, const wj_run_results *results);
