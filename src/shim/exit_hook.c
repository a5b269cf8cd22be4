// Finds ROCr's threads, and the moments at which they must be asleep: see driver/runtime_threads.h.
#include "check/journal.h"
#include "check/profile/coverage.h"
#include "driver/process.h"
#include "driver/runtime_threads.h"
#include "object/rocm.h"
#include "shim/intercept.h"
#include "util/util.h"

#include <stdlib.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
} thread_start;

static void *start_runtime_thread(void *given) {
    thread_start start = *(thread_start *)given;
    free(given);
    return wj_run_runtime_thread(start.run, start.argument);
}

WJ_INTERCEPT(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
             void *(*run)(void *), void *argument) {
    if (!wj_process_peek() || !wj_hsa_has_code_at((void *)run))
        return WJ_NEXT(pthread_create)(thread, attributes, run, argument);
    thread_start *start = wj_allocate(1, sizeof *start);
    *start = (thread_start){run, argument};
    int error = WJ_NEXT(pthread_create)(thread, attributes, start_runtime_thread, start);
    if (error)
        free(start);
    return error;
}

static _Thread_local unsigned unloading;

static void settle(void *unused) {
    (void)unused;
    wj_process *process = wj_process_peek();
    if (process && !unloading)
        wj_settle_for_exit(process->events);
}

// Handlers run in reverse, so this one runs before each of the others. Once would not be enough: a
// program's destructors may use the GPU, and HIP's own wait for its streams.
WJ_INTERCEPT(int, __cxa_atexit, void (*handler)(void *), void *argument, void *library) {
    int error = WJ_NEXT(__cxa_atexit)(handler, argument, library);
    if (!error)
        WJ_NEXT(__cxa_atexit)(settle, NULL, library);
    return error;
}

// dlclose runs a library's handlers too, while the program goes on.
WJ_INTERCEPT(void, __cxa_finalize, void *library) {
    unloading++;
    WJ_NEXT(__cxa_finalize)(library);
    unloading--;
    wj_forget_hip_callers();
}

// A program may end without having launched anything from a file that has device code.
__attribute__((destructor)) static void note_files_for_coverage(void) {
    static wj_rocm_import hip = {.name = "hipInit"};
    if (wj_run_watches(WJ_WATCH_COVERAGE) && wj_rocm_find(&hip))
        wj_note_host_files(0);
}
