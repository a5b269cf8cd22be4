// Gathers the findings of all processes. Those of one kind at the same source lines are one.
#pragma once

#include "report/journals.h"
#include "report/suppressions.h"

typedef struct {
    const wj_suppressions *suppressions;
    const char *kernels; // As in wj_run_settings.
    bool reports_known;  // Even what report/known.h would leave out.
    json_object *by_key;
    struct wj_tally *tallies;
    size_t tally_count;
    json_object *looks; // What --print-at and --watch have shown, or NULL.
    unsigned snapshots; // How many have been printed.
} wj_findings;

// Prints those that are new to standard error.
void wj_findings_collect(wj_findings *findings, const wj_journals *journals);

// The same text for all findings that fold into one. Free it.
char *wj_finding_key(json_object *finding);

// Adds "findings", with their counts, "suppressed", and "known" and "looks" if there were any.
void wj_findings_conclude(wj_findings *findings, json_object *report);
