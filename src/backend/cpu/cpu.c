#include "backend/cpu/cpu.h"

#include "backend/cpu/scheduler.h"
#include "protocol/settings.h"
#include "util/pool.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

static const char *prepare(wj_backend *backend, wj_dispatch *dispatch) {
    wj_cpu_dispatch *own = dispatch->state;
    const char *problem = NULL;
    own->cpu = (wj_cpu_backend *)backend;
    own->dispatch = dispatch;
    own->kernel = wj_kernel_prepare(own->cpu->engine, &dispatch->launch, &problem);
    if (own->kernel)
        dispatch->info = *wj_kernel_describe(own->kernel);
    return problem;
}

static void launch(wj_dispatch *dispatch) {
    wj_schedule(dispatch->state);
}

static wj_dispatch_status poll(wj_dispatch *dispatch) {
    const wj_cpu_dispatch *own = dispatch->state;
    wj_dispatch_status status = own->status;
    status.phase = !own->slots                         ? WJ_DISPATCH_ENDED
                   : wj_grid_has_unstarted(&own->grid) ? WJ_DISPATCH_STARTING
                                                       : WJ_DISPATCH_STARTED;
    return status;
}

// Each slot goes at its next turn.
static void cancel(wj_dispatch *dispatch) {
    ((wj_cpu_dispatch *)dispatch->state)->cancelled = true;
}

static bool hold(wj_dispatch *dispatch, bool holds) {
    wj_cpu_dispatch *own = dispatch->state;
    own->is_held = holds;
    return !own->running;
}

static void visit(wj_dispatch *dispatch, wj_waves_visitor *visitor, void *context) {
    wj_visit_resident(dispatch->state, visitor, context);
}

static const char *measure(wj_backend *backend, const wj_launch *wanted, wj_kernel_needs *needs) {
    return wj_kernel_measure(((wj_cpu_backend *)backend)->engine, wanted, needs);
}

static void invalidate_code(wj_backend *backend) {
    wj_cpu_backend *cpu = (wj_cpu_backend *)backend;
    memset(cpu->timings, 0, sizeof cpu->timings);
    wj_engine_invalidate_code(cpu->engine);
}

static void destroy(wj_backend *backend) {
    wj_engine_destroy(((wj_cpu_backend *)backend)->engine);
    free(backend);
}

wj_backend *wj_cpu_backend_create(const wj_backend_config *config) {
    wj_cpu_backend *cpu = wj_allocate(1, sizeof *cpu);
    cpu->backend = (wj_backend){.state_bytes = sizeof(wj_cpu_dispatch),
                                .prepare = prepare,
                                .launch = launch,
                                .poll = poll,
                                .cancel = cancel,
                                .hold = hold,
                                .visit = visit,
                                .measure = measure,
                                .invalidate_code = invalidate_code,
                                .destroy = destroy};
    cpu->config = *config;
    cpu->shuffles = wj_schedule_seed(&cpu->seed);
    if (wj_settings()->seed.is_set) // Two threads would not repeat an order.
        wj_pool_set_threads(1);
    cpu->engine = wj_engine_create(config);
    return &cpu->backend;
}
