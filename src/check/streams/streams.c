#include "check/streams/streams.h"

#include "util/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { BATCHES = 16, NOTES = 16384 }; // HIP's rings have no more slots than the second.

// The packets below `end` had been submitted when the host knew this much.
typedef struct {
    uint64_t end;
    wj_past host;
} batch;

typedef struct {
    uint64_t index;
    const wj_host_stack *stack;
    wj_mark mark;
} note;

struct wj_stream {
    uint64_t address;
    uint32_t number;
    const _Atomic uint64_t *submitted, *started;
    wj_past past;
    note *notes;
    unsigned batch_count;
    batch batches[BATCHES];
    LIST_ENTRY(wj_stream) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, wj_stream) streams;
static wj_past host;

wj_stream *wj_stream_open(uint64_t address, const _Atomic uint64_t *submitted,
                          const _Atomic uint64_t *started) {
    static uint32_t opened;
    wj_stream *stream = wj_allocate(1, sizeof *stream);
    stream->address = address;
    stream->submitted = submitted;
    stream->started = started;
    pthread_mutex_lock(&lock);
    stream->number = opened++ % WJ_STREAMS;
    LIST_INSERT_HEAD(&streams, stream, link);
    pthread_mutex_unlock(&lock);
    return stream;
}

void wj_stream_close(wj_stream *stream) {
    pthread_mutex_lock(&lock);
    LIST_REMOVE(stream, link);
    pthread_mutex_unlock(&lock);
    free(stream->notes);
    free(stream);
}

void wj_streams_forget(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    LIST_INIT(&streams);
}

void wj_note_packets(uint64_t address, uint64_t first, uint64_t count, wj_mark mark,
                     const wj_past *also) {
    const wj_host_stack *stack = wj_host_stack_here();
    wj_stream *stream;
    pthread_mutex_lock(&lock);
    LIST_FOREACH(stream, &streams, link) {
        if (stream->address != address)
            continue;
        if (!stream->notes)
            stream->notes = wj_allocate(NOTES, sizeof *stream->notes);
        for (uint64_t i = first; i < first + WJ_MIN(count, NOTES); i++)
            stream->notes[i % NOTES] = (note){i, stack, mark};
        wj_past_join(&stream->past, also);
    }
    pthread_mutex_unlock(&lock);
}

static void drop_started_batches(wj_stream *stream) {
    while (stream->batch_count && stream->batches->end <= *stream->started) {
        wj_past_join(&stream->past, &stream->batches->host);
        memmove(stream->batches, stream->batches + 1, --stream->batch_count * sizeof(batch));
    }
}

// With no room left, later packets count as submitted later, which errs towards silence.
static void close_batch(wj_stream *stream) {
    drop_started_batches(stream);
    uint64_t end = *stream->submitted;
    unsigned count = stream->batch_count;
    if (count < BATCHES && end > (count ? stream->batches[count - 1].end : *stream->started))
        stream->batches[stream->batch_count++] = (batch){end, host};
}

static void take_next_packet(wj_stream *stream) {
    drop_started_batches(stream);
    wj_past_join(&stream->past, stream->batch_count ? &stream->batches->host : &host);
}

void wj_work_begin(wj_stream *stream, const wj_work *running, wj_work *work) {
    pthread_mutex_lock(&lock);
    take_next_packet(stream);
    work->past = stream->past;
    work->past.through[stream->number] = running ? running->start.time - 1 : wj_time_now();
    work->start = (wj_start){stream->number, wj_time_advance()};
    work->acquired = work->past.acquired;
    const note *noted = stream->notes ? &stream->notes[*stream->started % NOTES] : NULL;
    bool is_noted = noted && noted->index == *stream->started;
    work->stack = is_noted ? noted->stack : NULL;
    work->mark = is_noted ? noted->mark : (wj_mark){0};
    pthread_mutex_unlock(&lock);
}

void wj_stream_join(wj_stream *stream, const wj_past *past) {
    pthread_mutex_lock(&lock);
    wj_past_join(&stream->past, past);
    pthread_mutex_unlock(&lock);
}

wj_past wj_stream_past(wj_stream *stream) {
    pthread_mutex_lock(&lock);
    wj_past past = stream->past;
    past.through[stream->number] = wj_time_now();
    pthread_mutex_unlock(&lock);
    return past;
}

wj_past wj_host_past(void) {
    pthread_mutex_lock(&lock);
    wj_past past = host;
    pthread_mutex_unlock(&lock);
    return past;
}

bool wj_host_knows(wj_start work) {
    return work.time <= __atomic_load_n(&host.through[work.stream], __ATOMIC_RELAXED);
}

void wj_host_learns(const wj_past *past) {
    pthread_mutex_lock(&lock);
    wj_past after = host;
    wj_stream *stream;
    if (wj_past_join(&after, past)) {
        LIST_FOREACH(stream, &streams, link) {
            close_batch(stream);
        }
        host = after;
    }
    pthread_mutex_unlock(&lock);
}

bool wj_all_submissions_know(wj_start work) {
    if (!wj_host_knows(work))
        return false;
    bool all = true;
    wj_stream *stream;
    pthread_mutex_lock(&lock);
    LIST_FOREACH(stream, &streams, link) {
        drop_started_batches(stream);
        all &= !stream->batch_count || wj_past_has(&stream->batches->host, work);
    }
    pthread_mutex_unlock(&lock);
    return all;
}
