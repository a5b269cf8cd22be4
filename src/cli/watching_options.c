#include "cli/watching_options.h"

#include "util/log.h"
#include "util/parse.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_TIMEOUT 1e9

static const struct {
    const char *name;
    wj_watch_flag flags;
} checks[] = {{"all", WJ_CHECK_ALL},   {"memory", WJ_CHECK_MEMORY},
              {"race", WJ_CHECK_RACE}, {"waitcnt", WJ_CHECK_WAITCNT},
              {"init", WJ_CHECK_INIT}, {"hazard", WJ_CHECK_HAZARD},
              {"nan", WJ_CHECK_NAN}};

static wj_watch_flag check_named(const char *name) {
    for (size_t i = 0; i < WJ_COUNT(checks); i++)
        if (strcmp(checks[i].name, name) == 0)
            return checks[i].flags;
    wj_reject("--check takes a list of all, memory, race, waitcnt, init, hazard and nan, not '%s'",
              name);
}

static void add_checks(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    char *list = wj_copy_text(value);
    for (char *rest = list; rest;)
        options->watching.settings.watches |= check_named(strsep(&rest, ","));
    free(list);
}

static void list_leaks(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    options->watching.settings.lists_leaks = true;
}

static void set_timeout(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 1e-3 && seconds <= LONGEST_TIMEOUT))
        wj_reject("--timeout takes seconds, from 0.001 to %.0f, not '%s'", LONGEST_TIMEOUT, value);
    options->watching.settings.timeout = (uint64_t)(seconds * 1e9);
}

static void add_kernel(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    wj_run_settings *settings = &options->watching.settings;
    size_t used = strlen(settings->kernels), room = sizeof settings->kernels - used;
    if ((size_t)snprintf(settings->kernels + used, room, "%s\n", value) >= room)
        wj_reject("the patterns of --kernel-filter take more than %zu bytes",
                  sizeof settings->kernels - 1);
}

static void read_suppressions(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    if (!wj_suppressions_read(&options->watching.suppressions, value))
        exit(WJ_EXIT_USAGE);
    wj_note_input(&options->watching, value, "the suppressions");
}

static void set_error_status(wj_options *options, const char *value, uint32_t number) {
    if (strcmp(value, "0") != 0 && !wj_parse_count(value, UINT8_MAX, &number))
        wj_reject("--error-exitcode takes a number from 0 to %d, not '%s'", UINT8_MAX, value);
    options->watching.error_status = (int)number;
}

static void write_json(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->watching.outputs[WJ_OUTPUT_JSON] = value;
}

static void write_sarif(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->watching.outputs[WJ_OUTPUT_SARIF] = value;
}

static void write_trace(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->watching.outputs[WJ_OUTPUT_TRACE] = value;
    options->watching.settings.traces = true;
}

static void print_profile(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    options->watching.prints_profile = true;
    options->watching.settings.watches |= WJ_WATCH_PROFILE;
}

static void write_page(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->watching.outputs[WJ_OUTPUT_PAGE] = value;
    options->watching.settings.watches |= WJ_WATCH_PROFILE;
}

static void write_coverage(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    options->watching.outputs[WJ_OUTPUT_COVERAGE] = value;
    options->watching.settings.watches |= WJ_WATCH_COVERAGE;
}

static void report_known(wj_options *options, const char *value, uint32_t number) {
    (void)value, (void)number;
    options->watching.reports_known = true;
}

static void turn_pools_off(wj_options *options, const char *value, uint32_t number) {
    (void)options, (void)value, (void)number;
#define X(name, variable, off) setenv(variable, off, 1);
    WJ_POOL_SWITCHES(X)
#undef X
}

const wj_option wj_watching_options[] = {
    {"--check", .value = "LIST", .apply = add_checks,
     .help = "any of memory, race, waitcnt, init, hazard and nan, with commas; all lacks nan"},
    {"--no-pools", .apply = turn_pools_off,
     .help = "have PyTorch and XLA allocate each array by itself, so that checks see it"},
    {"--leaks", .apply = list_leaks, .help = "at exit, list device memory that was never freed"},
    {"--timeout", .value = "SECONDS", .apply = set_timeout,
     .help = "stop a kernel that runs longer, and say where its waves stand"},
    {"--kernel-filter", .value = "PATTERN", .apply = add_kernel,
     .help = "check and profile only kernels whose names hold it; * stands for anything"},
    {"--suppressions", .value = "FILE", .apply = read_suppressions,
     .help = "leave out the findings that its KIND:PATTERN lines match"},
    {"--no-default-suppressions", .apply = report_known,
     .help = "report even what is known of ROCm's libraries and of common runtimes"},
    {"--error-exitcode", .value = "N", .apply = set_error_status,
     .help = "the status after a finding, or 0 for the program's own (default: 1)"},
    {"--report-json", .value = "FILE", .apply = write_json,
     .help = "write the findings and the profile as JSON"},
    {"--report-sarif", .value = "FILE", .apply = write_sarif,
     .help = "write the findings as SARIF"},
    {"--trace", .value = "FILE", .apply = write_trace,
     .help = "write a timeline of kernels and copies, for Perfetto"},
    {"--profile", .apply = print_profile, .help = "count what each kernel and source line does"},
    {"--profile-html", .value = "FILE", .apply = write_page,
     .help = "write those counts as a page, with the source"},
    {"--coverage", .value = "FILE", .apply = write_coverage,
     .help = "write which lines and branches of device code ran, for lcov"},
    {0},
};
