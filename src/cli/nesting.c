#include "cli/nesting.h"

#include "check/journal.h"
#include "protocol/settings.h"
#include "util/log.h"
#include "util/util.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NESTED "nested"
#define FOUND "found"
#define LAUNCHED "launched"

static void tell_outer_run(const char *note) {
    char *path = wj_format("%s/%s", getenv(WJ_RUN_VARIABLE), note);
    (void)mknod(path, S_IFREG | 0600, 0);
    free(path);
}

static bool has_note(const char *folder, const char *note) {
    char *path = wj_format("%s/%s", folder, note);
    bool has = access(path, F_OK) == 0;
    free(path);
    return has;
}

void wj_take_over_from_outer_run(wj_run_settings *settings) {
    const wj_run_settings *outer = wj_run();
    if (!outer)
        return;
    settings->watches |= outer->watches & WJ_ANY_CHECK;
    settings->lists_leaks |= outer->lists_leaks;
    if (!settings->timeout)
        settings->timeout = outer->timeout;
    tell_outer_run(NESTED);
}

bool wj_settle_with_other_runs(const char *folder, bool has_found) {
    bool inner_has_found = has_note(folder, FOUND);
    if (has_note(folder, NESTED))
        wj_log("some processes ran under another wavejit, which reported %s itself",
               inner_has_found ? "its findings" : "on them");
    if ((has_found || inner_has_found) && wj_run())
        tell_outer_run(FOUND);
    return has_found || inner_has_found;
}

void wj_ask_for_launch_note(const char *folder) {
    const char *outer = wj_settings()->launch_notes;
    char *notes = wj_format("%s%s/" LAUNCHED "\n", outer ? outer : "", folder);
    setenv(WJ_LAUNCH_NOTES_VARIABLE, notes, 1);
    free(notes);
    unsetenv(WJ_REQUIRE_VARIABLE); // It is asked of this run, and not of each one inside it.
}

bool wj_has_launch_note(const char *folder) {
    return has_note(folder, LAUNCHED);
}
