#include "gpu/suspension.h"

#include "gpu/context_save.h"
#include "gpu/fault.h"
#include "gpu/saved_wave.h"
#include "util/futex.h"

#include <errno.h>

#define NAP (50 * WJ_MICROSECOND)

void wj_visit_queues(wj_gpu *gpu, wj_queue_visitor *visit, void *context) {
    wj_pool_lock();
    wj_queue *queue;
    LIST_FOREACH(queue, &gpu->queues, in_gpu) {
        if (!queue->is_going)
            visit(context, &queue->config, &queue->exceptions);
    }
    wj_pool_unlock();
}

static bool hold_kernels(wj_queue *queue, bool holds) {
    bool stand_still = true;
    wj_queued_dispatch *each;
    TAILQ_FOREACH(each, &queue->dispatches, link) {
        if (each->backend->hold)
            stand_still &= each->backend->hold(&each->dispatch, holds);
    }
    return stand_still;
}

// It drops the lock meanwhile. A condition variable could be held up by a thread that is stopped.
static void suspend(wj_queue *queue) {
    queue->is_suspended = true;
    while (!hold_kernels(queue, true)) {
        wj_pool_unlock();
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
        wj_pool_lock();
    }
}

static void resume(wj_queue *queue) {
    wj_restore_context(queue);
    queue->is_suspended = false;
    hold_kernels(queue, queue->stopped);
    wj_pool_end_waits();
    wj_pool_nudge();
}

static wj_queue *find_queue(wj_gpu *gpu, uint32_t id) {
    wj_queue *queue = LIST_FIRST(&gpu->queues);
    while (queue && (queue->config.id != id || queue->is_going))
        queue = LIST_NEXT(queue, in_gpu);
    return queue;
}

int wj_suspend_queue(wj_gpu *gpu, uint32_t id, uint64_t cleared_exceptions) {
    wj_pool_lock();
    wj_queue *queue = find_queue(gpu, id);
    int error = queue ? 0 : ENOENT;
    if (queue && !queue->is_suspended) {
        suspend(queue);
        queue->exceptions &= ~cleared_exceptions;
        if (queue->kind == WJ_QUEUE_AQL && !wj_save_context(queue)) {
            resume(queue);
            error = EIO;
        }
    }
    wj_pool_unlock();
    return error;
}

int wj_resume_queue(wj_gpu *gpu, uint32_t id) {
    wj_pool_lock();
    wj_queue *queue = find_queue(gpu, id);
    if (queue)
        resume(queue);
    wj_pool_unlock();
    return queue ? 0 : ENOENT;
}

// The visitor's context is the wj_queued_dispatch.
static void visit_waves(wj_queue *queue, wj_waves_visitor *visitor) {
    wj_queued_dispatch *each;
    TAILQ_FOREACH(each, &queue->dispatches, link) {
        if (each->backend->visit && !each->is_cancelled)
            each->backend->visit(&each->dispatch, visitor, each);
    }
}

static void report_faults(void *context, wj_wave *const *waves, unsigned count) {
    const wj_queued_dispatch *queued = context;
    for (unsigned i = 0; i < count; i++)
        if (waves[i]->debugged->has_fault)
            wj_report_fault(queued->queue, &queued->dispatch.info, &waves[i]->debugged->fault);
}

int wj_pass_exception_on(wj_gpu *gpu, uint32_t id) {
    wj_pool_lock();
    wj_queue *queue = find_queue(gpu, id);
    if (queue) {
        bool was_suspended = queue->is_suspended;
        suspend(queue);
        visit_waves(queue, report_faults);
        wj_queue_fail(queue, WJ_QUEUE_TRAP, "the debugger has raised an exception in a wave");
        if (!was_suspended)
            resume(queue);
    }
    wj_pool_unlock();
    return queue ? 0 : ENOENT;
}

static void free_waves(void *context, wj_wave *const *waves, unsigned count) {
    (void)context;
    for (unsigned i = 0; i < count; i++)
        wj_free_wave(waves[i]);
}

void wj_free_queues(wj_gpu *gpu) {
    wj_pool_lock();
    wj_gpu_invalidate_code(gpu);
    for (wj_queue *queue = LIST_FIRST(&gpu->queues); queue; queue = LIST_NEXT(queue, in_gpu)) {
        if (queue->is_going)
            continue;
        suspend(queue);
        wj_restore_context(queue);
        visit_waves(queue, free_waves);
        resume(queue);
        queue->exceptions &= WJ_EXCEPTION(WJ_EC_QUEUE_NEW);
        if (queue->stopped)
            wj_queue_cancel_kernels(queue);
    }
    wj_pool_unlock();
}
