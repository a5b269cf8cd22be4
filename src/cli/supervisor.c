#include "cli/supervisor.h"

#include "cli/looks.h"
#include "cli/nesting.h"
#include "cli/outputs.h"
#include "daemon/folder.h"
#include "daemon/tree.h"
#include "report/coverage.h"
#include "report/findings.h"
#include "report/profile.h"
#include "report/table.h"
#include "report/text.h"
#include "util/log.h"
#include "util/util.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_NAME "wavejit-run-"
#define LOOK_NANOSECONDS 20000000
#define SNAPSHOT_PATIENCE UINT64_C(1000000000)
enum { REPORT_VERSION = 1 };

typedef struct {
    const wj_watching *watching;
    char folder[PATH_MAX];
    sigset_t signals;
    pid_t child; // 0 once it has ended.
    int status;
    uint64_t start;
    uint64_t snapshot_due; // When to say that none came, or 0.
    wj_journals journals;
    wj_findings findings;
    struct stat outputs_before[WJ_OUTPUTS];
} run;

// Not in /dev/shm, which is small in containers: it holds copies of code objects.
static bool make_folder(run *self) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR"), "/dev/shm"};
    for (size_t i = 0; i < WJ_COUNT(parents); i++) {
        char parent[PATH_MAX];
        if (parents[i] && realpath(parents[i], parent) &&
            snprintf(self->folder, PATH_MAX, "%s/" FOLDER_NAME "XXXXXX", parent) < PATH_MAX &&
            mkdtemp(self->folder))
            return true;
    }
    return false;
}

static bool prepare_folder(run *self) {
    int folder = make_folder(self) ? open(self->folder, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0)
        return false;
    (void)flock(folder, LOCK_EX);
    wj_folder_sweep(self->folder, FOLDER_NAME "??????", WJ_SETTINGS_NAME);
    const wj_run_settings *settings = &self->watching->settings;
    int file = openat(folder, WJ_SETTINGS_NAME, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool written = file >= 0 && write(file, settings, sizeof *settings) == sizeof *settings;
    return written && close(file) == 0;
}

// Those of job control stop the supervisor along with the program.
static void choose_signals(sigset_t *signals) {
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigfillset(signals);
    for (size_t i = 0; i < WJ_COUNT(left_alone); i++)
        sigdelset(signals, left_alone[i]);
}

static void ask_for_snapshots(run *self) {
    wj_journals_refresh(&self->journals);
    for (size_t i = 0; i < self->journals.count; i++)
        self->journals.list[i]->header->censuses++;
    self->findings.snapshots = 0;
    self->snapshot_due = wj_now() + SNAPSHOT_PATIENCE;
}

static void look(run *self) {
    wj_journals_refresh(&self->journals);
    wj_findings_collect(&self->findings, &self->journals);
    if (!self->snapshot_due || wj_now() < self->snapshot_due)
        return;
    if (!self->findings.snapshots)
        wj_log("no kernel is running");
    self->snapshot_due = 0;
}

// Returns false when asked to stop waiting for what the program left behind.
static bool handle_signal(run *self, const siginfo_t *signal) {
    int number = signal->si_signo;
    // The terminal sends its signals to the program too.
    bool is_from_others = signal->si_code <= 0 && signal->si_pid != getpid() &&
                          (!self->child || signal->si_pid != self->child);
    if (number == SIGUSR1 && wj_is_watched(self->watching))
        ask_for_snapshots(self);
    else if (number == SIGCHLD && self->child && waitpid(self->child, &self->status, WNOHANG) > 0)
        self->child = 0;
    else if (self->child && is_from_others)
        kill(self->child, number);
    else if (!self->child)
        return number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGQUIT;
    return true;
}

static void follow(run *self) {
    for (bool waits = true; waits;) {
        siginfo_t signal;
        if (sigtimedwait(&self->signals, &signal, &(struct timespec){0, LOOK_NANOSECONDS}) > 0)
            waits = handle_signal(self, &signal);
        look(self);
        waits &= self->child || wj_journals_have_writers(&self->journals);
    }
    look(self);
}

static bool is_whole(const wj_journals *journals) {
    bool whole = true;
    for (size_t i = 0; i < journals->count; i++) {
        const wj_journal *journal = journals->list[i];
        if (!journal->is_damaged && !journal->header->lost)
            continue;
        wj_log("some reports of process %d are lost: %s", journal->header->pid,
               journal->is_damaged ? "it overwrote them" : "its journal could not grow");
        whole = false;
    }
    return whole;
}

static void check_filter(const run *self) {
    bool matched = !*self->watching->settings.kernels;
    for (size_t i = 0; i < self->journals.count; i++)
        matched |= self->journals.list[i]->header->has_chosen;
    if (!matched)
        wj_log("--kernel-filter matched no kernel that ran");
}

static void name_pools(const run *self) {
    static const struct {
        const char *name, *remedy;
    } pools[] = {
#define X(name, files, granule, remedy) {name, remedy},
        WJ_KNOWN_POOLS(X)
#undef X
    };
    unsigned seen = 0;
    for (size_t i = 0; i < self->journals.count; i++)
        seen |= self->journals.list[i]->header->pools;
    for (size_t i = 0; i < WJ_COUNT(pools); i++)
        if (seen >> i & 1)
            wj_log(
                "%s seems to use a pool, which hides overruns between its arrays, and the use of "
                "freed or unwritten ones; %s",
                pools[i].name, pools[i].remedy);
}

static bool has_required_kernels(const run *self) {
    bool has = !self->watching->requires_kernels || wj_has_launch_note(self->folder);
    if (!has)
        wj_log("no kernel of the program's was launched, so it may have fallen back to the CPU");
    return has;
}

static _Noreturn void end_like(int status) {
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    (void)signal(WTERMSIG(status), SIG_DFL);
    (void)raise(WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    exit(128 + WTERMSIG(status));
}

static _Noreturn void conclude(run *self) {
    const wj_watching *watching = self->watching;
    wj_run_results results = {wj_json_object(), &self->journals,      self->start,
                              wj_now(),         self->outputs_before, NULL};
    wj_json_add_number(results.report, "version", REPORT_VERSION);
    wj_findings_conclude(&self->findings, results.report);
    if (watching->settings.watches & WJ_WATCH_PROFILE)
        wj_json_add(results.report, "profile", wj_profile_of(&self->journals));
    if (watching->outputs[WJ_OUTPUT_COVERAGE] || watching->outputs[WJ_OUTPUT_PAGE])
        results.coverage = wj_coverage_of(&self->journals);
    if (watching->prints_profile)
        wj_print_profile(results.report);
    bool found = wj_looks_for_bugs(watching) && wj_json_element(results.report, "findings", 0);
    if (found || watching->settings.watches & WJ_ANY_CHECK)
        wj_print_summary(results.report);
    found = wj_settle_with_other_runs(self->folder, found) && wj_looks_for_bugs(watching);
    name_pools(self);
    check_filter(self);
    wj_explain_looks(&watching->settings.looks, &self->journals);
    wj_name_idle_suppressions(&watching->suppressions);
    bool succeeded = is_whole(&self->journals);
    succeeded &= has_required_kernels(self);
    succeeded &= wj_outputs_write(watching, &results);
    wj_tree_remove(self->folder);
    if (found && watching->error_status)
        exit(watching->error_status);
    end_like(succeeded || self->status ? self->status : W_EXITCODE(EXIT_FAILURE, 0));
}

void wj_supervise(wj_watching *watching) {
    static run self;
    if (wj_is_watched(watching))
        wj_take_over_from_outer_run(&watching->settings);
    self = (run){.watching = watching,
                 .start = wj_now(),
                 .journals.folder = self.folder,
                 .findings = {.suppressions = &watching->suppressions,
                              .kernels = watching->settings.kernels,
                              .reports_known = watching->reports_known}};
    if (!wj_outputs_check(watching, self.outputs_before))
        exit(EXIT_FAILURE);
    sigset_t inherited;
    choose_signals(&self.signals);
    sigprocmask(SIG_BLOCK, &self.signals, &inherited);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    self.child = prepare_folder(&self) ? fork() : -1;
    if (self.child < 0) {
        wj_log("cannot set up a watched run in %s: %m", *self.folder ? self.folder : "/tmp");
        exit(EXIT_FAILURE);
    }
    if (self.child) {
        (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ); // A report goes out in one write.
        follow(&self);
        conclude(&self);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    if (wj_is_watched(watching))
        setenv(WJ_RUN_VARIABLE, self.folder, 1);
    if (watching->requires_kernels)
        wj_ask_for_launch_note(self.folder);
    // HIP shares four hardware queues among all streams, which orders them by chance.
    if (watching->settings.watches & (WJ_CHECK_RACE | WJ_CHECK_MEMORY))
        setenv("GPU_MAX_HW_QUEUES", "16", 0);
    (void)signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &inherited, NULL);
}
