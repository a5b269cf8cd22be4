#include "gpu/spans.h"

#include "check/journal.h"
#include "check/places.h"
#include "object/loaded.h"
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

// HIP and OpenCL copy and fill with kernels that have this prefix. ROCr's have no symbol at all.
#define RUNTIME_PREFIX "__amd_rocclr_"

void wj_note_launch(const wj_queue *queue, const wj_launch *launch) {
    static bool is_noted;
    if (is_noted || !wj_run() || !wj_run()->requires_kernels)
        return;
    const char *symbol = wj_kernel_symbol(queue->gpu->config.memory, launch->descriptor);
    is_noted = *symbol ? strncmp(symbol, RUNTIME_PREFIX, strlen(RUNTIME_PREFIX)) != 0
                       : queue->kind != WJ_QUEUE_AQL;
    if (is_noted)
        wj_journal_note_launch();
}

void wj_span_end(wj_span_record *span) {
    if (span)
        span->end = wj_now();
}
