#include "cli/earlier_report.h"

#include "report/coverage.h"
#include "report/findings.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool starts_counts(const char *head) {
    return starts_with(head, "{\"displayTimeUnit\"") || starts_with(head, "<!DOCTYPE html>\n") ||
           starts_with(head, WJ_LCOV_START);
}

bool wj_starts_report(const char *head) {
    return starts_counts(head) || starts_with(head, "{\n  \"version\": 1,\n  \"findings\"") ||
           starts_with(head, "{\n  \"$schema\": \"https://docs.oasis-open.org/sarif");
}

static json_object *array_in(json_object *object, const char *key) {
    return json_object_is_type(json_object_object_get(object, key), json_type_array) ? object
                                                                                     : NULL;
}

static void add_key(json_object *keys, char *key) {
    wj_json_add(keys, key, NULL);
    free(key);
}

// A member for each finding, which leaves out what differs between runs, such as addresses.
static json_object *keys_of(json_object *document) {
    json_object *keys = wj_json_object();
    WJ_FOR_ELEMENTS (finding, array_in(document, "findings"), "findings") {
        char *place = wj_finding_key(finding);
        add_key(keys, wj_format("%s %s", wj_json_text(finding, "program"), place));
        free(place);
    }
    WJ_FOR_ELEMENTS (run, array_in(document, "runs"), "runs")
        WJ_FOR_ELEMENTS (result, run, "results")
            add_key(keys, wj_format("%s %s", wj_json_text(result, "ruleId"),
                                    wj_json_quote(json_object_object_get(result, "stacks"))));
    return keys;
}

static unsigned count_missing(json_object *earlier, json_object *document) {
    json_object *old = keys_of(earlier), *new = keys_of(document);
    unsigned missing = 0;
    json_object_iter each;
    json_object_object_foreachC(old, each) missing +=
        !json_object_object_get_ex(new, each.key, NULL);
    json_object_put(old);
    json_object_put(new);
    return missing;
}

// report.json becomes report.1.json, or the next that is free, so that *.json still finds it.
static char *copy_beside(const char *path, int fd) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name + 1, '.'), *suffix = dot ? dot : "";
    char *beside = NULL;
    int copy = -1;
    errno = EEXIST;
    for (unsigned number = 1; copy < 0 && errno == EEXIST; number++) {
        free(beside);
        beside = wj_format("%.*s.%u%s", (int)(strlen(path) - strlen(suffix)), path, number, suffix);
        copy = open(beside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    ssize_t sent = -1;
    for (off_t offset = 0; copy >= 0 && (sent = sendfile(copy, fd, &offset, 1 << 30)) > 0;) {
    }
    if (copy >= 0 && close(copy) == 0 && sent == 0)
        return beside;
    wj_log("%s is left as another run wrote it, because it cannot be copied to %s: %m", path,
           beside);
    free(beside);
    return NULL;
}

bool wj_keep_earlier_report(const char *path, int fd, json_object *document, bool is_recent) {
    char head[WJ_REPORT_HEAD_BYTES] = "";
    if (pread(fd, head, sizeof head - 1, 0) <= 0)
        return true;
    bool has_counts = starts_counts(head), lists_findings = !has_counts && wj_starts_report(head);
    json_object *earlier = lists_findings ? json_object_from_fd(fd) : NULL;
    has_counts |= json_object_object_get_ex(earlier, "profile", NULL);
    unsigned missing = count_missing(earlier, is_recent ? NULL : document);
    bool is_unknown = !earlier && (!has_counts || is_recent);
    json_object_put(earlier);
    if (!missing && !is_unknown && !(has_counts && is_recent)) {
        if (has_counts)
            wj_log("replacing the counts of an earlier run in %s", path);
        return true;
    }
    char *beside = copy_beside(path, fd);
    if (beside && missing)
        wj_log("%s held %u finding%s of another run, now in %s; put %%p in the name to give each "
               "run a file",
               path, missing, missing == 1 ? "" : "s", beside);
    else if (beside && !wj_starts_report(head) && !is_recent)
        wj_log("%s held something other than a report, now in %s", path, beside);
    else if (beside)
        wj_log("%s held the output of another run, now in %s; put %%p in the name to give each run "
               "a file",
               path, beside);
    bool kept = beside;
    free(beside);
    return kept;
}
