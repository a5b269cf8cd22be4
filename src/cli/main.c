// The launcher: it starts or joins a daemon, then becomes the program, with the library preloaded.
#include "backend/cuda/card.h"
#include "check/records.h"
#include "cli/command.h"
#include "cli/disasm.h"
#include "cli/doctor.h"
#include "cli/every_gpu.h"
#include "cli/gpus.h"
#include "cli/job.h"
#include "cli/locate.h"
#include "cli/options.h"
#include "cli/status.h"
#include "cli/supervisor.h"
#include "cli/trial.h"
#include "daemon/daemon.h"
#include "protocol/settings.h"
#include "protocol/wire.h"
#include "util/installation.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_library(char library[PATH_MAX]) {
    (void)snprintf(library, PATH_MAX, "%s/lib/libwavejit.so", wj_installation());
    if (access(library, R_OK) < 0) {
        wj_log("cannot read its library, %s: %m", library);
        return false;
    }
    return true;
}

// Adds to a list of items joined by colons, unless the item is there.
static void add_to_variable(const char *name, const char *item) {
    const char *old = getenv(name);
    char *list = NULL;
    if (!old || !*old) {
        setenv(name, item, 1);
    } else if (!strstr(old, item) && asprintf(&list, "%s:%s", old, item) >= 0) {
        setenv(name, list, 1);
        free(list);
    }
}

static void preload(const char *library, const char *folder) {
    // LD_PRELOAD has no way to quote these.
    char link[PATH_MAX + 32];
    (void)snprintf(link, sizeof link, "%s/" WJ_TREE_NAME "/libwavejit.so", folder);
    if (strpbrk(library, " :") && (symlink(library, link) == 0 || errno == EEXIST))
        library = link;
    add_to_variable("LD_PRELOAD", library);
    // Otherwise a program built with AddressSanitizer refuses to start behind a preloaded library.
    add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    setenv(WJ_FOLDER_VARIABLE, folder, 1);
}

static bool reach_daemon(const wj_options *options, char folder[PATH_MAX]) {
    const wj_config *config = &options->config;
    if (options->daemon == WJ_START_DAEMON)
        return wj_daemon_start_shared(config, folder);
    if (options->daemon == WJ_ATTACH_TO_DAEMON)
        return wj_daemon_attach(folder);
    uint64_t job = wj_job_of_rank(config);
    return job ? wj_daemon_join_job(config, job, getpid(), folder)
               : wj_daemon_start_private(config, folder);
}

// Below this, what fails first may be the loader, the daemon or ROCm, and none of them says why.
static void check_address_space(const wj_options *options) {
    enum { SCRATCH_GIB = 4, LIBRARIES_AND_THREADS_GIB = 2 };
    uint64_t least = (uint64_t)(options->config.gpus * SCRATCH_GIB + LIBRARIES_AND_THREADS_GIB)
                     << 30;
    least += wj_is_watched(&options->watching) ? WJ_LARGEST_JOURNAL : 0;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < least)
        wj_log(
            "ulimit -v allows %lu MiB of address space, and a ROCm program run in this way needs "
            "about %lu MiB or more",
            limit.rlim_cur >> 20, least >> 20);
}

// The driver leaves threads behind, which the daemon and the program must not inherit.
static bool has_card(void) {
    pid_t child = fork();
    if (child == 0) {
        wj_card_require();
        _exit(EXIT_SUCCESS);
    }
    int status = 0; // It stays so if SIGCHLD is ignored, and the library then says the same.
    waitpid(child, &status, 0);
    return status == 0;
}

static int serve_preloaded_library(char **arguments) {
    pid_t pid = *arguments ? (pid_t)strtol(*arguments, NULL, 10) : 0, first = 0;
    char program[32];
    (void)snprintf(program, sizeof program, "/proc/%d/exe", pid);
    wj_options options = wj_options_parse((char *[]){program, NULL});
    check_address_space(&options);
    uint64_t job = wj_job_of_preloaded(&options.config, pid, &first);
    char folder[PATH_MAX];
    bool ready = wj_daemon_join_job(&options.config, job, pid, folder) &&
                 (first == pid || wj_daemon_join_job(&options.config, job, first, folder));
    return ready && send(STDIN_FILENO, folder, strlen(folder), 0) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

// A program with one of these names must follow "--".
static const struct {
    const char *name;
    int (*run)(char **arguments);
} commands[] = {
    {"disasm", wj_disasm_command},
    {"doctor", wj_doctor_command},
    {"gpus", wj_gpus_command},
    {"status", wj_status_command},
    {WJ_PRELOAD_ARGUMENT, serve_preloaded_library},
    {WJ_LOCATE_ARGUMENT, wj_locate_command},
    {WJ_SUBSCRIPTS_ARGUMENT, wj_subscripts_command},
    {WJ_POINTS_ARGUMENT, wj_points_command},
    {WJ_CALLS_ARGUMENT, wj_calls_command},
    {WJ_TRIAL_ARGUMENT, wj_trial_command},
};

int main(int count, char **arguments) {
    for (size_t i = 0; count > 1 && i < WJ_COUNT(commands); i++) {
        if (strcmp(arguments[1], commands[i].name) != 0)
            continue;
        if (count > 2 && strcmp(arguments[2], "--help") == 0)
            wj_options_parse(arguments + 2); // Shows the help, and exits.
        return commands[i].run(arguments + 2);
    }
    wj_options options = wj_options_parse(arguments + (count > 0));
    if (options.prints_config) {
        puts(wj_config_write(&options.config));
        return wj_finish_output();
    }
    check_address_space(&options);
    if (wj_settings()->backend == WJ_BACKEND_CUDA && !has_card())
        return EXIT_FAILURE;
    if (!*options.program)
        return wj_daemon_serve(&options.config) ? EXIT_SUCCESS : EXIT_FAILURE;

    if (options.takes_every_gpu)
        wj_fork_for_every_gpu(&options);
    if (wj_needs_supervisor(&options.watching))
        wj_supervise(&options.watching);
    char library[PATH_MAX];
    char folder[PATH_MAX];
    if (!find_library(library) || !reach_daemon(&options, folder))
        return EXIT_FAILURE;
    preload(library, folder);
    execvp(options.program[0], options.program);
    wj_log("cannot run '%s': %m", options.program[0]);
    if (options.daemon == WJ_ATTACH_TO_DAEMON)
        return EXIT_FAILURE;
    return errno == ENOENT ? WJ_EXIT_NOT_FOUND : WJ_EXIT_CANNOT_RUN;
}
