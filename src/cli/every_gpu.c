#include "cli/every_gpu.h"

#include "cli/command.h"
#include "cli/gpus.h"
#include "cli/options.h"
#include "cli/output_names.h"
#include "object/bundle.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RUNS = WJ_MAX_BUNDLE_TARGETS * WJ_TARGET_COUNT };

typedef struct {
    char *name;              // As --gpu takes it.
    const wj_device *device; // NULL if it is not emulated.
    int status;
    double seconds;
} run;

typedef struct {
    size_t count, emulated;
    run runs[MOST_RUNS];
} plan;

static void add_run(plan *self, char *name, const wj_device *device) {
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->runs[i].name, name) == 0) {
            free(name);
            return;
        }
    }
    self->runs[self->count++] = (run){.name = name, .device = device};
    self->emulated += device != NULL;
}

// Generic code gets a run on each target that it covers.
static void add_runs_for(plan *self, const char *code) {
    wj_bundle_targets alone = {.count = 1};
    (void)snprintf(alone.names[0], sizeof alone.names[0], "%s", code);
    bool is_emulated = false;
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++) {
        const wj_device *device = &wj_presets[target];
        if (!wj_bundle_runs_on(&alone, device))
            continue;
        add_run(self, wj_format("%s%s", device->name, strchrnul(code, ':')), device);
        is_emulated = true;
    }
    if (!is_emulated)
        add_run(self, wj_copy_text(code), NULL);
}

static void make_plan(plan *self, const char *program) {
    char path[PATH_MAX];
    errno = ENOENT;
    if (!wj_find_program(program, path) || access(path, X_OK) < 0) {
        int status = errno == ENOENT ? WJ_EXIT_NOT_FOUND : WJ_EXIT_CANNOT_RUN;
        wj_log("cannot run '%s': %m", program);
        exit(status);
    }
    wj_bundle_targets targets;
    wj_read_all_bundle_targets(path, &targets);
    if (!targets.count)
        wj_reject("--gpu all finds no GPU code in '%s' that names its targets; for a script, or "
                  "code in a library, give each target to --gpu in turn",
                  program);
    for (size_t i = 0; i < targets.count; i++)
        add_runs_for(self, targets.names[i]);
}

// "report.json" becomes "report.gfx1100.json". Streams and devices take what each run writes.
static void separate_outputs(wj_watching *watching, const char *gpu) {
    for (wj_output output = 0; output < WJ_OUTPUTS; output++) {
        const char *path = watching->outputs[output];
        struct stat status;
        if (!path || wj_standard_stream_at(path) >= 0 ||
            (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
            continue;
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
        const char *dot = strrchr(name, '.'), *end = dot && dot > name ? dot : strchr(name, '\0');
        watching->outputs[output] = wj_format("%.*s.%s%s", (int)(end - path), path, gpu, end);
    }
}

// Returns true in the child.
static bool start_and_wait(run *subject) {
    pid_t parent = getpid();
    uint64_t start = wj_now();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            _exit(EXIT_FAILURE);
        return true;
    }
    if (child < 0 || waitpid(child, &subject->status, 0) < 0)
        wj_give_up("cannot make the run for %s: %m", subject->name);
    subject->seconds = (double)(wj_now() - start) * 1e-9;
    return false;
}

static void print_row(const run *subject, int width) {
    int status = subject->status;
    char result[80] = "passed";
    if (WIFSIGNALED(status))
        (void)snprintf(result, sizeof result, "failed: %s", strsignal(WTERMSIG(status)));
    else if (status)
        (void)snprintf(result, sizeof result, "failed: status %d", WEXITSTATUS(status));
    if (subject->device)
        wj_log("%-*s  %-8s  %7.1f  %s", width, subject->name, subject->device->product,
               subject->seconds, result);
    else
        wj_log("%-*s  %-8s  %7s  not emulated", width, subject->name, "-", "-");
}

static _Noreturn void conclude(const plan *self) {
    size_t width = strlen("TARGET"), failed = 0;
    for (const run *each = self->runs; each < self->runs + self->count; each++) {
        width = WJ_MAX(width, strlen(each->name));
        failed += each->status != 0;
    }
    wj_log("%-*s  PRODUCT   SECONDS  RESULT", (int)width, "TARGET");
    for (const run *each = self->runs; each < self->runs + self->count; each++)
        print_row(each, (int)width);
    wj_log("%zu passed, %zu failed, %zu not emulated", self->emulated - failed, failed,
           self->count - self->emulated);
    exit(self->emulated && !failed ? EXIT_SUCCESS : EXIT_FAILURE);
}

void wj_fork_for_every_gpu(wj_options *options) {
    static plan self;
    make_plan(&self, *options->program);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    size_t number = 0;
    for (run *each = self.runs; each < self.runs + self.count; each++) {
        if (!each->device)
            continue;
        if (each->device->target_version == options->config.model.target_version)
            each->device = &options->config.model; // A configuration may name its product.
        wj_log("run %zu of %zu, on %s", ++number, self.emulated, each->name);
        if (input_start >= 0)
            (void)lseek(STDIN_FILENO, input_start, SEEK_SET);
        if (start_and_wait(each)) {
            (void)signal(SIGCHLD, on_child);
            separate_outputs(&options->watching, each->name);
            wj_options_choose_gpu(options, each->name);
            return;
        }
    }
    conclude(&self);
}
