#include "gpu/spans.h"

#include "check/journal.h"
#include "check/places.h"
#include "util/util.h"

#include <string.h>

wj_span_record *wj_span_begin(const wj_queue *queue, wj_span_record span) {
    if (!wj_run() || !(wj_run()->traces || span.kind == WJ_SPAN_KERNEL))
        return NULL;
    span.start = span.start ? span.start : wj_now();
    span.queue = queue->ring_address;
    span.gpu = queue->gpu->config.index;
    return wj_journal_add(WJ_RECORD_SPAN, &span, sizeof span);
}

wj_span_record *wj_kernel_span_begin(const wj_queue *queue, const wj_launch *launch,
                                     const wj_kernel_info *info) {
    if (!wj_run() || !(wj_run()->traces || wj_run_watches(WJ_WATCH_PROFILE)))
        return NULL;
    wj_span_record span = {
        .kind = WJ_SPAN_KERNEL, .name = wj_kernel_text(&info->code), .waves = info->waves};
    memcpy(span.grid, launch->grid, sizeof span.grid);
    memcpy(span.workgroup, launch->workgroup, sizeof span.workgroup);
    return wj_span_begin(queue, span);
}

void wj_span_end(wj_span_record *span) {
    if (span)
        span->end = wj_now();
}
