#include "gpu/streams.h"

#include "check/journal.h"
#include "check/race/order.h"
#include "util/util.h"

#include <string.h>

static LIST_HEAD(, wj_stream) streams;

void wj_stream_open(wj_queue *queue) {
    if (queue->kind != WJ_QUEUE_AQL || !wj_run_watches(WJ_CHECK_RACE))
        return;
    queue->stream.queue = queue;
    LIST_INSERT_HEAD(&streams, &queue->stream, link);
}

void wj_stream_close(wj_queue *queue) {
    if (queue->stream.queue)
        LIST_REMOVE(&queue->stream, link);
    queue->stream.queue = NULL;
}

void wj_forget_streams(void) {
    LIST_INIT(&streams);
}

// With no room left, later packets count as submitted later, which errs towards silence.
static void note_submissions(wj_stream *stream) {
    if (stream->queue->stopped || stream->queue->paused || stream->count == WJ_SUBMISSIONS)
        return;
    uint64_t end = *stream->queue->write_pointer;
    if (end > (stream->count ? stream->submissions[stream->count - 1].end : stream->queue->next)) {
        stream->submissions[stream->count].end = end;
        stream->submissions[stream->count++].time = wj_order_now();
    }
}

void wj_stream_retire(wj_queue *queue, const wj_packet *packet) {
    if (!queue->stream.queue)
        return;
    bool is_vendors = packet->type == WJ_PACKET_VENDOR;
    if (packet->completion_signal || is_vendors) {
        wj_stream *stream;
        LIST_FOREACH(stream, &streams, link) {
            note_submissions(stream);
        }
        // A barrier-value packet may have waited for a kernel's store, on any queue.
        wj_order_signal(
            is_vendors && packet->setup == WJ_VENDOR_BARRIER_VALUE ? 0 : queue->header_address);
    }
    if (packet->type != WJ_PACKET_DISPATCH)
        queue->stream.waited_until = wj_order_now();
}

uint64_t wj_stream_horizon(wj_queue *queue) {
    wj_stream *stream = &queue->stream;
    while (stream->count && stream->submissions->end <= queue->next)
        memmove(stream->submissions, stream->submissions + 1,
                --stream->count * sizeof *stream->submissions);
    return stream->count ? WJ_MAX(stream->submissions->time, stream->waited_until) : UINT64_MAX;
}
