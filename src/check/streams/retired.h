// What HIP knows to be done, though the program has not waited for it.
//
// HIP retires a stream's commands when it finds them complete, or when the handler behind an event
// runs. From then on it leaves out the waits for them, so the order that it owes to that stream's
// later work, and to whoever waits for the stream, shows in no packet.
#pragma once

#include "check/streams/past.h"

typedef struct {
    enum {
        WJ_ANY_STREAM, // It is not known which.
        WJ_NULL_STREAM,
        WJ_BLOCKING_STREAM,
        WJ_FREE_STREAM,
    } kind;
    uint64_t handle;
} wj_hip_stream;

void wj_retire(wj_hip_stream stream, const wj_past *past);
// That of the stream, and of those for which it waits without being told to.
wj_past wj_retired_for(wj_hip_stream stream);

void wj_event_is_recorded(uint64_t event, wj_hip_stream stream);
wj_hip_stream wj_stream_of_event(uint64_t event);
