#include "cli/doctor.h"

#include "backend/cuda/card.h"
#include "cli/command.h"
#include "cli/trial.h"
#include "exec/cache.h"
#include "exec/host.h"
#include "protocol/compiler_link.h"
#include "protocol/settings.h"
#include "target/target.h"
#include "util/cpu_count.h"
#include "util/installation.h"
#include "util/log.h"
#include "util/util.h"

#include <dlfcn.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ELSEWHERE ", or add its folder to LD_LIBRARY_PATH"

static const struct {
    const char *title;
    const char *names[4]; // In the order in which to try them.
    const char *remedy;
} libraries[] = {
    {"ROCr", {"libhsa-runtime64.so.1"}, "install ROCm (on Debian, libhsa-runtime64-1)" ELSEWHERE},
    {"HIP",
     {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
     "for HIP programs, install it (on Debian, hipcc and libamdhip64-dev)" ELSEWHERE},
};

static const char *const hiding_variables[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                               "HSA_OVERRIDE_GFX_VERSION"};

static void say(const char *title, const char *finding, const char *remedy) {
    printf("%-12s %s\n", title, finding);
    if (remedy)
        printf("%-12s To fix: %s.\n", "", remedy);
    fflush(stdout);
}

// The name of the file has the version.
static bool find_library(size_t index) {
    for (const char *const *name = libraries[index].names; *name; name++) {
        void *library = dlopen(*name, RTLD_LAZY);
        struct link_map *loaded;
        char path[PATH_MAX];
        if (library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) == 0 &&
            realpath(loaded->l_name, path)) {
            say(libraries[index].title, path, NULL);
            return true;
        }
    }
    say(libraries[index].title, "not found", libraries[index].remedy);
    return false;
}

static bool describe_host(void) {
    wj_simd simd = wj_simd_choose();
    char *text =
        wj_format("%u usable cores; %s vector instructions", wj_cpu_count(), wj_simd_name(simd));
    say("Host", text,
        simd == WJ_SIMD_PORTABLE ? "use a host with AVX2, or nothing is compiled" : NULL);
    free(text);
    return simd != WJ_SIMD_PORTABLE;
}

static bool find_compiler(void) {
    wj_compiler compiler = {0};
    wj_compiler_locate(&compiler, wj_settings()->compiler);
    bool found = access(compiler.path, X_OK) == 0;
    say("Compiler", compiler.path,
        found ? NULL : "it is missing; install wavejit again, or correct WAVEJIT_COMPILER");
    wj_cache cache = {0};
    wj_cache_open(&cache);
    bool usable = *cache.folder && access(cache.folder, W_OK) == 0;
    say("Cache", usable ? cache.folder : "none, so each run compiles anew",
        usable ? NULL : "set WAVEJIT_CACHE_DIR to a folder of your own");
    return found;
}

// Most people have no card, so that is a fault only for those who ask for one.
static bool describe_card(void) {
    wj_card_facts card;
    char *problem = wj_card_find(&card);
    bool is_wanted = wj_settings()->backend == WJ_BACKEND_CUDA, is_missing = problem;
    char *text = problem ? wj_format("none for --backend cuda: %s", problem)
                         : wj_format("%s, compute capability %d.%d, with CUDA %d.%d", card.name,
                                     card.major, card.minor, card.driver_version / 1000,
                                     card.driver_version % 1000 / 10);
    say("NVIDIA card", text,
        is_wanted && is_missing ? "install NVIDIA's driver, or unset WAVEJIT_BACKEND" : NULL);
    free(text);
    free(problem);
    return !is_wanted || !is_missing;
}

static void warn_of_variables(void) {
    for (size_t i = 0; i < WJ_COUNT(hiding_variables); i++)
        if (getenv(hiding_variables[i]))
            say("Variable", hiding_variables[i], "it applies to emulated GPUs too, so unset it");
}

static bool try_engine(const char *title, char *engine) {
    char *self = wj_format("%s/bin/wavejit", wj_installation());
    char gpu[] = "--gpu=" WJ_DEFAULT_GPU;
    char *arguments[] = {self, gpu,  "--cache=off",     "--engine", engine,
                         "--", self, WJ_TRIAL_ARGUMENT, NULL};
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, self, NULL, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    free(self);
    say(title, status ? "failed" : "ran a kernel, and its result is right",
        status ? "see the message above" : NULL);
    return !status;
}

int wj_doctor_command(char **arguments) {
    if (*arguments) {
        wj_log("doctor takes no arguments; put -- before a program of that name");
        return WJ_EXIT_USAGE;
    }
    wj_settings(); // A wrong one is named before anything else is said.
    char *version = wj_format(WJ_VERSION ", in %s", wj_installation());
    say("wavejit", version, NULL);
    free(version);
    bool compiles = describe_host(), well = find_compiler() || !compiles;
    bool has_runtime = find_library(0);
    find_library(1);
    well &= describe_card();
    warn_of_variables();
    well &= has_runtime && try_engine("Interpreter", "interpreter");
    well = well && (!compiles || try_engine("Compiled", "jit"));
    return wj_finish_output() || !well ? EXIT_FAILURE : EXIT_SUCCESS;
}
