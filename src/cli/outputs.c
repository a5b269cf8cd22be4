#include "cli/outputs.h"

#include "cli/earlier_report.h"
#include "cli/output_names.h"
#include "report/coverage.h"
#include "report/page.h"
#include "report/sarif.h"
#include "report/trace.h"
#include "util/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

bool wj_outputs_check(const wj_watching *watching, struct stat before[WJ_OUTPUTS]) {
    for (wj_output output = 0; output < WJ_OUTPUTS; output++) {
        if (!wj_output_is_allowed(watching, output))
            return false;
        char *path = wj_output_path(watching, output);
        if (!path || stat(path, &before[output]) < 0)
            before[output] = (struct stat){0};
        free(path);
    }
    return true;
}

static bool has_changed(const struct stat *before, const struct stat *now) {
    return now->st_ino != before->st_ino || now->st_size != before->st_size ||
           now->st_mtim.tv_sec != before->st_mtim.tv_sec ||
           now->st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

// The file is written in place, so that links and mounts of it stay true. The lock, which lasts
// until it is closed, makes runs take turns. Returns -1 after a message.
static int open_output(const char *path, const struct stat *before, json_object *document) {
    struct stat status;
    int stream = wj_standard_stream_at(path), fd;
    if (stream >= 0) {
        (void)fflush(stderr);
        fd = dup(stream);
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fd = open(path, O_WRONLY | O_CLOEXEC);
    } else if ((fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0) {
        (void)flock(fd, LOCK_EX);
        bool is_recent = fstat(fd, &status) < 0 || has_changed(before, &status);
        bool may_replace = wj_keep_earlier_report(path, fd, document, is_recent);
        if (may_replace && ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0)
            return fd;
        if (may_replace)
            wj_log("cannot empty %s: %m", path);
        close(fd);
        return -1;
    }
    if (fd < 0)
        wj_log("cannot write %s: %m", path);
    return fd;
}

static bool write_output(const char *path, wj_output output, const wj_run_results *results) {
    json_object *document = output == WJ_OUTPUT_SARIF  ? wj_sarif_of(results->report)
                            : output == WJ_OUTPUT_JSON ? json_object_get(results->report)
                                                       : NULL;
    int fd = open_output(path, &results->before[output], document);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file && document)
        fprintf(file, "%s\n", wj_json_format(document));
    else if (file && output == WJ_OUTPUT_TRACE)
        wj_write_trace(file, results->journals, results->start, results->end);
    else if (file && output == WJ_OUTPUT_COVERAGE)
        wj_write_lcov(file, results->coverage);
    else if (file)
        wj_write_page(file, results->report, results->coverage);
    json_object_put(document);
    bool failed = !file || ferror(file);
    failed |= file && fclose(file) != 0;
    if (failed && fd >= 0)
        wj_log("cannot write %s: %m", path);
    return !failed;
}

bool wj_outputs_write(const wj_watching *watching, const wj_run_results *results) {
    bool all = true;
    for (wj_output output = 0; output < WJ_OUTPUTS; output++) {
        char *path = wj_output_path(watching, output);
        // The run may have changed what the name stands for.
        if (path)
            all &= wj_output_is_allowed(watching, output) && write_output(path, output, results);
        free(path);
    }
    return all;
}
