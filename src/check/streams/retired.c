#include "check/streams/retired.h"

#include "util/memo.h"
#include "util/util.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wj_past of_all, of_unknown, of_null, of_blocking;
static wj_memo streams, events;

static void *entry_for(wj_memo *table, uint64_t handle, size_t size) {
    wj_memo_key key = {handle, 0, 0};
    void *found = wj_memo_find(table, key);
    return found ? found : wj_memo_add(table, key, wj_allocate(1, size));
}

static wj_past *own_past(wj_hip_stream stream) {
    return stream.kind == WJ_ANY_STREAM    ? &of_unknown
           : stream.kind == WJ_NULL_STREAM ? &of_null
                                           : entry_for(&streams, stream.handle, sizeof(wj_past));
}

void wj_retire(wj_hip_stream stream, const wj_past *past) {
    pthread_mutex_lock(&lock);
    wj_past_join(&of_all, past);
    wj_past_join(own_past(stream), past);
    if (stream.kind == WJ_BLOCKING_STREAM)
        wj_past_join(&of_blocking, past);
    pthread_mutex_unlock(&lock);
}

wj_past wj_retired_for(wj_hip_stream stream) {
    pthread_mutex_lock(&lock);
    wj_past past = stream.kind == WJ_ANY_STREAM ? of_all : of_unknown;
    wj_past_join(&past, own_past(stream));
    if (stream.kind == WJ_NULL_STREAM)
        wj_past_join(&past, &of_blocking);
    if (stream.kind == WJ_BLOCKING_STREAM)
        wj_past_join(&past, &of_null);
    pthread_mutex_unlock(&lock);
    return past;
}

void wj_event_is_recorded(uint64_t event, wj_hip_stream stream) {
    pthread_mutex_lock(&lock);
    *(wj_hip_stream *)entry_for(&events, event, sizeof stream) = stream;
    pthread_mutex_unlock(&lock);
}

wj_hip_stream wj_stream_of_event(uint64_t event) {
    pthread_mutex_lock(&lock);
    wj_hip_stream stream = *(wj_hip_stream *)entry_for(&events, event, sizeof stream);
    pthread_mutex_unlock(&lock);
    return stream;
}
