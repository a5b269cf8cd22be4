#include "gpu/streams.h"

#include "check/journal.h"
#include "check/memory/blocks.h"
#include "check/race/guards.h"
#include "check/race/race.h"
#include "check/streams/signals.h"
#include "check/streams/streams.h"
#include "util/util.h"

#include <stdlib.h>

#define SIGNAL_BYTES UINT64_C(64)

void wj_watch_queue(wj_queue *queue) {
    static const _Atomic uint64_t nothing; // PM4's pointers wrap, so its packets count as new.
    bool counts = queue->kind != WJ_QUEUE_PM4;
    if (wj_run_watches(WJ_ANY_CHECK))
        queue->stream =
            wj_stream_open(queue->header_address, counts ? queue->write_pointer : &nothing,
                           counts ? &queue->next : &nothing);
}

void wj_unwatch_queue(wj_queue *queue) {
    if (queue->stream)
        wj_stream_close(queue->stream);
}

wj_work *wj_kernel_work_begin(wj_queue *queue, const wj_packet *packet) {
    if (!queue->stream)
        return NULL;
    const wj_queued_dispatch *oldest = TAILQ_FIRST(&queue->dispatches);
    wj_work *work = wj_allocate(1, sizeof *work);
    wj_work_begin(queue->stream, oldest ? oldest->dispatch.launch.work : NULL, work);
    if (!work->stack && packet) // It may be ROCr's, in the place of a copy engine.
        wj_describe_copy(work, 0, packet->completion_signal);
    wj_guards_open();
    return work;
}

void wj_kernel_work_runs(const wj_work *work) {
    if (work && work->mark.kind == WJ_MARK_FLAG) {
        wj_past past = work->past;
        past.through[work->start.stream] = work->start.time;
        wj_host_learns(&past);
    } else if (work && work->mark.kind) {
        wj_block_marked(work);
    }
}

void wj_kernel_work_end(wj_queue *queue, wj_work *work) {
    if (!work)
        return;
    work->past.acquired = WJ_MAX(work->past.acquired, work->acquired);
    wj_stream_join(queue->stream, &work->past);
    wj_guards_close();
    free(work);
}

void wj_transfer_begin(wj_queue *queue, uint64_t destination, bool fills) {
    if (!wj_run_watches(WJ_CHECK_RACE))
        return;
    wj_work work = {0};
    wj_work_begin(queue->stream, NULL, &work);
    wj_describe_copy(&work, destination, 0);
    wj_stream_join(queue->stream, &work.past);
    wj_guards_open();
    queue->transfer =
        wj_race_start_agent(&work, queue->gpu->config.memory, fills ? "a fill" : "a copy");
}

void wj_transfer_access(wj_queue *queue, const uint8_t *host, uint64_t size, bool write,
                        const uint8_t *data) {
    if (!queue->transfer)
        return;
    wj_race_sweep(queue->transfer, (uintptr_t)host, size, write, data);
    wj_guard_after(queue->transfer, (uintptr_t)host, size);
}

void wj_transfer_end(wj_queue *queue) {
    if (!queue->transfer)
        return;
    wj_order_end(queue->transfer);
    wj_guards_close();
    queue->transfer = NULL;
}

void wj_queue_signals(wj_queue *queue, uint64_t address) {
    if (!queue->stream ||
        wj_race_ignores(wj_address_map_translate(queue->gpu->config.memory, address, 1, false)))
        return;
    wj_past past = wj_stream_past(queue->stream);
    wj_signal_completes(address / SIGNAL_BYTES * SIGNAL_BYTES, &past);
    wj_guards_review();
}

void wj_queue_has_waited(wj_queue *queue, uint64_t address) {
    if (!queue->stream || !address)
        return;
    wj_past past = wj_signal_past(address / SIGNAL_BYTES * SIGNAL_BYTES);
    wj_stream_join(queue->stream, &past);
}
