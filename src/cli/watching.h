// What the command line asks of a watched run, and the files that it writes.
#pragma once

#include "check/records.h"
#include "report/suppressions.h"

typedef enum {
    WJ_OUTPUT_JSON,
    WJ_OUTPUT_SARIF,
    WJ_OUTPUT_TRACE,
    WJ_OUTPUT_PAGE,
    WJ_OUTPUT_COVERAGE,
    WJ_OUTPUTS,
} wj_output;

// A file that the run reads, and what it is, such as "the program".
typedef struct {
    const char *path, *role;
} wj_input;

typedef struct {
    wj_run_settings settings;
    wj_suppressions suppressions;
    const char *outputs[WJ_OUTPUTS]; // Paths, or NULL.
    wj_input *inputs;
    size_t input_count;
    char **program; // With its arguments.
    bool requires_kernels;
    bool prints_profile;
    bool reports_known;
    int error_status;
} wj_watching;

// No output will overwrite it.
void wj_note_input(wj_watching *watching, const char *path, const char *role);

// Whether the run is one whose findings are counted, and decide its status.
static inline bool wj_looks_for_bugs(const wj_watching *watching) {
    const wj_run_settings *settings = &watching->settings;
    return settings->watches & WJ_ANY_CHECK || settings->lists_leaks || settings->timeout;
}

// Whether the program's processes keep journals.
static inline bool wj_is_watched(const wj_watching *watching) {
    return wj_looks_for_bugs(watching) || watching->settings.watches || watching->settings.traces ||
           watching->outputs[WJ_OUTPUT_JSON] || watching->outputs[WJ_OUTPUT_SARIF];
}

static inline bool wj_needs_supervisor(const wj_watching *watching) {
    return wj_is_watched(watching) || watching->requires_kernels;
}
