#include "cli/outputs.h"

#include "base/log.h"
#include "base/util.h"
#include "report/page.h"
#include "report/sarif.h"
#include "report/trace.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The ranks of a job each need a file of their own.
static char *with_process_id(const char *path) {
    const char *mark = strstr(path, "%p");
    return mark ? wj_format("%.*s%d%s", (int)(mark - path), path, getpid(), mark + 2)
                : wj_copy_text(path);
}

static bool can_write(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
    }
    char *copy = wj_copy_text(path);
    bool can = errno == ENOENT && access(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    return can;
}

bool wj_outputs_check(const wj_watching *watching) {
    bool can = true;
    for (wj_output output = 0; output < WJ_OUTPUTS && can; output++) {
        char *path = watching->outputs[output] ? with_process_id(watching->outputs[output]) : NULL;
        can = !path || can_write(path);
        if (!can)
            wj_log("cannot write %s: %m", path);
        free(path);
    }
    return can;
}

static void write_output(FILE *file, wj_output output, const wj_run_results *results) {
    if (output == WJ_OUTPUT_TRACE) {
        wj_write_trace(file, results->journals, results->start, results->end);
    } else if (output == WJ_OUTPUT_PAGE) {
        wj_write_page(file, results->report);
    } else {
        json_object *document = output == WJ_OUTPUT_SARIF ? wj_sarif_of(results->report)
                                                          : json_object_get(results->report);
        fprintf(file, "%s\n", wj_json_format(document));
        json_object_put(document);
    }
}

bool wj_outputs_write(const wj_watching *watching, const wj_run_results *results) {
    bool all = true;
    for (wj_output output = 0; output < WJ_OUTPUTS; output++) {
        if (!watching->outputs[output])
            continue;
        char *path = with_process_id(watching->outputs[output]);
        FILE *file = fopen(path, "we");
        if (file)
            write_output(file, output, results);
        bool failed = !file || ferror(file);
        if ((file && fclose(file) != 0) || failed) {
            wj_log("cannot write %s: %m", path);
            all = false;
        }
        free(path);
    }
    return all;
}
