#include "gpu/dispatch.h"

#include "gpu/admission.h"
#include "gpu/arrival.h"
#include "gpu/fault.h"
#include "gpu/launch_notes.h"
#include "gpu/scratch.h"
#include "gpu/spans.h"
#include "gpu/streams.h"
#include "object/loaded.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

static void announce(const wj_queued_dispatch *queued, uint64_t end) {
    wj_gpu *gpu = queued->queue->gpu;
    const wj_gpu_callbacks *callbacks = &gpu->config.callbacks;
    if (!callbacks->dispatch)
        return;
    const wj_dispatch *dispatch = &queued->dispatch;
    const wj_launch *launch = &dispatch->launch;
    bool abandoned = end && queued->queue->stopped; // Its code may be gone.
    char *name = wj_kernel_name(abandoned ? "" : wj_gpu_kernel_symbol(gpu, launch->descriptor));
    wj_dispatch_event event = {
        .kernel_name = name,
        .queue = queued->queue->ring_address,
        .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .workgroup = {launch->workgroup[0], launch->workgroup[1], launch->workgroup[2]},
        .vgprs = dispatch->info.vgprs,
        .sgprs = dispatch->info.sgprs,
        .lds_bytes = launch->lds_bytes,
        .private_bytes = launch->private_bytes,
        .start = dispatch->start,
        .end = end,
        .abandoned = abandoned,
    };
    callbacks->dispatch(callbacks->context, &event);
    free(name);
}

static void count_cpu_kernel(const wj_queued_dispatch *queued, bool starts) {
    const wj_gpu_callbacks *callbacks = &queued->queue->gpu->config.callbacks;
    if (callbacks->count_cpu_kernel && !queued->backend->is_asynchronous)
        callbacks->count_cpu_kernel(starts);
}

static void end_dispatch(wj_queued_dispatch *ended) {
    wj_queue *queue = ended->queue;
    TAILQ_REMOVE(&queue->dispatches, ended, link);
    queue->running--;
    queue->asynchronous -= ended->backend->is_asynchronous;
    count_cpu_kernel(ended, false);
    announce(ended, wj_now());
    wj_span_end(ended->span);
    wj_scratch_kernel_ended(queue);
    wj_kernel_work_end(queue, ended->dispatch.launch.work);
    if (ended->complete && !queue->stopped)
        ended->complete(ended);
    free(ended);
}

// Acts on the back end's answer, and frees a dispatch that has ended.
static wj_dispatch_status poll_dispatch(wj_queued_dispatch *queued) {
    wj_queue *queue = queued->queue;
    wj_dispatch_status status = queued->backend->poll(&queued->dispatch);
    wj_arrival_ran(queue, status.ran - queued->ran);
    queued->ran = status.ran;
    if (status.waits) {
        wj_arrival_waits(queue);
        wj_address_map_expire(queue->gpu->config.memory); // The host may be freeing what it used.
    }
    if (WJ_UNLIKELY(queued->dispatch.exceptions)) {
        const wj_gpu_callbacks *callbacks = &queue->gpu->config.callbacks;
        queue->exceptions |= queued->dispatch.exceptions;
        callbacks->exceptions(callbacks->context, queued->dispatch.exceptions);
        queued->dispatch.exceptions = 0;
    }
    if (status.fault)
        wj_report_fault(queue, &queued->dispatch.info, status.fault);
    if (status.timed_out)
        wj_queue_fail(queue, WJ_QUEUE_TRAP, "a kernel has timed out");
    if (status.phase == WJ_DISPATCH_ENDED)
        end_dispatch(queued);
    return status;
}

static void changed(wj_dispatch *dispatch) {
    poll_dispatch((wj_queued_dispatch *)dispatch);
}

bool wj_dispatch_poll_asynchronous(wj_queue *queue) {
    bool any_ended = false, any_works = false;
    for (wj_queued_dispatch *each = TAILQ_FIRST(&queue->dispatches), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        if (!each->backend->is_asynchronous)
            continue;
        wj_dispatch_status status = poll_dispatch(each);
        any_ended |= status.phase == WJ_DISPATCH_ENDED;
        any_works |= status.phase != WJ_DISPATCH_ENDED && !status.waits;
    }
    queue->source.works_elsewhere = any_works;
    if (any_ended)
        wj_pool_end_waits();
    return any_ended;
}

bool wj_dispatch_has_started(wj_queued_dispatch *queued) {
    return queued->backend->poll(&queued->dispatch).phase != WJ_DISPATCH_STARTING;
}

// Returns NULL, or why the last back end declined.
static const char *choose_backend(const wj_gpu *gpu, wj_queued_dispatch *queued) {
    for (unsigned i = 0;; i++) {
        queued->backend = gpu->backends[i];
        const char *problem = queued->backend->prepare(queued->backend, &queued->dispatch);
        if (!problem || problem == wj_not_ready || i + 1 == gpu->backend_count)
            return problem;
        memset(queued->state, 0, queued->backend->state_bytes);
    }
}

bool wj_dispatch_start(wj_queue *queue, const wj_launch *launch, wj_packet *slot,
                       void (*complete)(const wj_queued_dispatch *ended)) {
    uint64_t start = wj_now();
    wj_address_map_expire(queue->gpu->config.memory);
    uint32_t room = wj_admit(queue, launch);
    if (!room)
        return false;
    wj_queued_dispatch *queued = wj_allocate(1, sizeof *queued + queue->gpu->state_bytes);
    queued->dispatch = (wj_dispatch){.launch = *launch,
                                     .most_resident = room,
                                     .start = start,
                                     .changed = changed,
                                     .state = queued->state};
    struct wj_work *work = queued->dispatch.launch.work = wj_kernel_work_begin(queue, slot);
    const char *problem = choose_backend(queue->gpu, queued);
    queue->source.works_elsewhere &= queue->asynchronous > 0;
    queue->source.works_elsewhere |= problem == wj_not_ready;
    if (problem) {
        wj_kernel_work_end(queue, work);
        free(queued);
        if (problem != wj_not_ready)
            wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_CODE, "%s", problem);
        return false;
    }
    queued->queue = queue;
    queued->slot = slot;
    queued->complete = complete;
    queued->span = wj_kernel_span_begin(queue, launch, &queued->dispatch.info);
    wj_note_launch(queue, launch);
    TAILQ_INSERT_TAIL(&queue->dispatches, queued, link);
    queue->running++;
    queue->asynchronous += queued->backend->is_asynchronous;
    queue->source.works_elsewhere |= queued->backend->is_asynchronous;
    count_cpu_kernel(queued, true);
    announce(queued, 0);
    wj_kernel_work_runs(work);
    queued->backend->launch(&queued->dispatch);
    return true;
}
