// What queues do, and when, for the timeline and the profile.
#pragma once

#include "check/records.h"
#include "gpu/queue.h"

// Takes the kind, and whatever else applies, from `span`. Gives NULL unless the run wants it.
wj_span_record *wj_span_begin(const wj_queue *queue, wj_span_record span);
wj_span_record *wj_kernel_span_begin(const wj_queue *queue, const wj_launch *launch,
                                     const wj_kernel_info *info);
// It takes NULL.
void wj_span_end(wj_span_record *span);
