#include "backend/cpu/launch/translations.h"

#include "backend/cpu/launch/rehearsal.h"
#include "backend/cpu/launch/start.h"
#include "backend/cpu/watch/shadows.h"
#include "backend/cpu/watch/watch.h"
#include "exec/debugging.h"

#include <stdlib.h>

static atomic_uint_least64_t launches;

// Debuggers know only the launches of AQL packets.
static unsigned debuggers_watch(const wj_kernel *kernel) {
    return wj_debugging.steps && kernel->launch.packet ? WJ_WATCH_DEBUGGER : 0;
}

static void find_code(wj_kernel *kernel) {
    const wj_setup *setup = &kernel->setup;
    const wj_kernel_code *code = &kernel->info.code;
    kernel->code = wj_engine_code(kernel->engine, setup->entry, kernel->watches, code->identity);
    kernel->entry = wj_code_find(
        kernel->code, (wj_code_key){setup->entry, setup->mode, (uint16_t)code->lanes, 0});
}

const char *wj_kernel_measure(const wj_engine *engine, const wj_launch *launch,
                              wj_kernel_needs *needs) {
    return wj_measure_launch(&engine->config, launch, needs);
}

wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *launch, const char **problem) {
    wj_setup setup;
    wj_kernel_info info;
    *problem = wj_set_up_launch(&engine->config, launch, &setup, &info);
    if (*problem)
        return NULL;
    unsigned lanes = info.code.lanes, ids = setup.id_rows * info.waves * lanes;
    wj_kernel *kernel = wj_allocate(1, sizeof *kernel + ids * sizeof(uint32_t));
    kernel->engine = engine;
    kernel->facts = &wj_facts[engine->config.target];
    kernel->launch = *launch;
    kernel->setup = setup;
    kernel->info = info;
    kernel->info.code.version = engine->code_version;
    kernel->serial = ++launches;
    wj_watch_launch(kernel, setup.entry);
    kernel->watches |= debuggers_watch(kernel);
    wj_watch_variables(kernel);
    find_code(kernel);
    if (kernel->watches & WJ_CHECK_INIT)
        kernel->rows_read_first = wj_rows_read_first(kernel);
    wj_plan_start(kernel);
    wj_plan_rehearsals(kernel);
    if (wj_stats_enabled)
        kernel->stats = wj_stats_count_launch(&engine->config, launch->descriptor);
    return kernel;
}

const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel) {
    return &kernel->info;
}

void wj_kernel_follow_debugger(wj_kernel *kernel) {
    if ((kernel->watches & WJ_WATCH_DEBUGGER) == debuggers_watch(kernel))
        return;
    if (kernel->former_code)
        wj_code_release(kernel->former_code);
    kernel->former_code = kernel->code;
    kernel->watches ^= WJ_WATCH_DEBUGGER;
    kernel->info.code.keeps_registers = false;
    kernel->serial = ++launches;
    kernel->rehearses = false;
    find_code(kernel);
    wj_plan_start(kernel);
}

uint64_t wj_kernel_take_exceptions(wj_kernel *kernel) {
    return kernel->exceptions ? atomic_exchange(&kernel->exceptions, 0) : 0;
}

void wj_kernel_release(wj_kernel *kernel) {
    if (kernel->ordered)
        wj_watch_end(kernel);
    if (kernel->former_code)
        wj_code_release(kernel->former_code);
    wj_code_release(kernel->code);
    free(kernel);
}
