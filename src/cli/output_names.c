#include "cli/output_names.h"

#include "cli/earlier_report.h"
#include "util/log.h"
#include "util/util.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static const char *const option_names[WJ_OUTPUTS] = {[WJ_OUTPUT_JSON] = "--report-json",
                                                     [WJ_OUTPUT_SARIF] = "--report-sarif",
                                                     [WJ_OUTPUT_TRACE] = "--trace",
                                                     [WJ_OUTPUT_PAGE] = "--profile-html",
                                                     [WJ_OUTPUT_COVERAGE] = "--coverage"};

// The ranks of a job each need a file of their own.
char *wj_output_path(const wj_watching *watching, wj_output output) {
    const char *path = watching->outputs[output], *mark = path ? strstr(path, "%p") : NULL;
    if (!mark)
        return path ? wj_copy_text(path) : NULL;
    return wj_format("%.*s%d%s", (int)(mark - path), path, getpid(), mark + 2);
}

static bool is_same(const struct stat *left, const struct stat *right) {
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

int wj_standard_stream_at(const char *path) {
    struct stat named, stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &named) == 0 && fstat(fd, &stream) == 0 && is_same(&named, &stream))
            return fd;
    return -1;
}

// Where open would create a file that is missing, through any links. NULL if its folder is missing
// too. Free it.
static char *place_to_create(const char *path, unsigned links) {
    char *copy = wj_copy_text(path), *folder = realpath(dirname(copy), NULL), *place = NULL;
    char target[PATH_MAX] = "";
    const char *slash = strrchr(path, '/');
    if (folder && readlink(path, target, sizeof target - 1) < 0) {
        place = wj_format("%s/%s", folder, slash ? slash + 1 : path);
    } else if (folder && links < MOST_LINKS) {
        char *next = wj_format("%s/%s", *target == '/' ? "" : folder, target);
        place = place_to_create(next, links + 1);
        free(next);
    }
    free(folder);
    free(copy);
    return place;
}

static bool name_one_file(const char *left, const char *right) {
    struct stat first, second;
    if (stat(left, &first) == 0)
        return stat(right, &second) == 0 && is_same(&first, &second);
    char *one = place_to_create(left, 0), *other = place_to_create(right, 0);
    bool same = one && other && strcmp(one, other) == 0;
    free(one);
    free(other);
    return same;
}

static bool can_write(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) &&
               access(path, S_ISREG(status.st_mode) ? R_OK | W_OK : W_OK) == 0;
    }
    char *place = errno == ENOENT ? place_to_create(path, 0) : NULL;
    bool can = place && access(dirname(place), W_OK | X_OK) == 0;
    free(place);
    return can;
}

// What else the file is to this run, or NULL. The program may stand behind a launcher or an
// interpreter, so its arguments count too, unless they name a report.
static const char *other_role(const wj_watching *watching, const char *path) {
    for (size_t i = 0; i < watching->input_count; i++)
        if (name_one_file(path, watching->inputs[i].path))
            return watching->inputs[i].role;
    char head[WJ_REPORT_HEAD_BYTES] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool has_bytes = fd >= 0 && read(fd, head, sizeof head - 1) > 0;
    if (fd >= 0)
        close(fd);
    if (strncmp(head, ELFMAG, SELFMAG) == 0 || strncmp(head, "#!", 2) == 0)
        return "a program";
    for (char **word = watching->program; has_bytes && !wj_starts_report(head) && *word; word++)
        if (name_one_file(path, *word))
            return "one of the program's arguments";
    return NULL;
}

static bool is_allowed(const wj_watching *watching, wj_output output, const char *path) {
    struct stat status;
    if (wj_standard_stream_at(path) >= 0)
        return true;
    if (stat(path, &status) < 0 || S_ISREG(status.st_mode)) {
        const char *role = other_role(watching, path);
        for (wj_output other = 0; other < output && !role; other++) {
            char *taken = wj_output_path(watching, other);
            role = taken && name_one_file(path, taken) ? "another output of this run" : NULL;
            free(taken);
        }
        if (role) {
            wj_log("%s %s would overwrite %s", option_names[output], path, role);
            return false;
        }
    }
    bool can = can_write(path);
    if (!can)
        wj_log("cannot write %s: %m", path);
    return can;
}

bool wj_output_is_allowed(const wj_watching *watching, wj_output output) {
    char *path = wj_output_path(watching, output);
    bool allowed = !path || is_allowed(watching, output, path);
    free(path);
    return allowed;
}
