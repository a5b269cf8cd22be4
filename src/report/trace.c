#include "report/trace.h"

#include "report/escape.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>

// The spans of a track may not overlap, so a queue whose kernels do has several.
typedef struct {
    uint64_t queue;
    uint32_t gpu, number;
    uint64_t busy_until;
} track;

typedef struct {
    FILE *file;
    const wj_journal *journal;
    uint64_t start, end;
    bool has_events;
    track *tracks;
    size_t track_count;
    uint32_t queue_count;
    uint32_t earlier_tracks; // Of other journals, which may have the same process id.
} timeline;

static json_object *begin_event(const timeline *line, const char *phase, const char *name) {
    json_object *event = wj_json_object();
    wj_json_add_text(event, "ph", phase);
    wj_add_name(event, "name", name);
    wj_json_add_number(event, "pid", (uint64_t)line->journal->header->pid);
    return event;
}

static void end_event(timeline *line, json_object *event) {
    fprintf(line->file, "%s\n%s", line->has_events ? "," : "", wj_json_quote(event));
    line->has_events = true;
    json_object_put(event);
}

// Above every id that Linux gives, so that no track is taken for a process's main thread.
static void add_track_id(const timeline *line, json_object *event, size_t index) {
    wj_json_add_number(event, "tid", (UINT64_C(1) << 23) + line->earlier_tracks + index);
}

// Takes over `name`.
static void end_naming(timeline *line, json_object *event, char *name) {
    wj_add_name(wj_json_add_object(event, "args"), "name", name);
    free(name);
    end_event(line, event);
}

static size_t track_for(timeline *line, const wj_span_record *span) {
    uint32_t number = line->queue_count;
    for (size_t i = 0; i < line->track_count; i++) {
        const track *known = &line->tracks[i];
        if (known->queue != span->queue || known->gpu != span->gpu)
            continue;
        if (known->busy_until <= span->start)
            return i;
        number = known->number;
    }
    line->queue_count += number == line->queue_count;
    line->tracks = wj_reallocate(line->tracks, line->track_count + 1, sizeof(track));
    line->tracks[line->track_count] = (track){span->queue, span->gpu, number, 0};
    bool copies = span->kind == WJ_SPAN_COPY || span->kind == WJ_SPAN_FILL;
    json_object *event = begin_event(line, "M", "thread_name");
    add_track_id(line, event, line->track_count);
    end_naming(line, event,
               wj_format("GPU %u, %s queue %u", span->gpu, copies ? "copy" : "compute", number));
    return line->track_count++;
}

static void add_microseconds(json_object *event, const char *key, uint64_t nanoseconds) {
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64, nanoseconds / 1000,
                   nanoseconds % 1000);
    wj_json_add(event, key, json_object_new_double_s((double)nanoseconds / 1000, text));
}

static void add_size(json_object *arguments, const char *key, const uint32_t size[3]) {
    char text[48];
    (void)snprintf(text, sizeof text, "%ux%ux%u", size[0], size[1], size[2]);
    wj_json_add_text(arguments, key, text);
}

static json_object *arguments_of(const wj_span_record *span) {
    json_object *arguments = wj_json_object();
    wj_json_add_number(arguments, "gpu", span->gpu);
    if (span->bytes)
        wj_json_add_number(arguments, "bytes", span->bytes);
    if (span->kind == WJ_SPAN_KERNEL) {
        add_size(arguments, "grid", span->grid);
        add_size(arguments, "workgroup", span->workgroup);
    }
    if (!span->end)
        wj_json_add(arguments, "unfinished", json_object_new_boolean(true));
    return arguments;
}

static void write_span(timeline *line, const wj_span_record *span) {
    static const char *const categories[] = {[WJ_SPAN_KERNEL] = "kernel",
                                             [WJ_SPAN_COPY] = "copy",
                                             [WJ_SPAN_FILL] = "fill",
                                             [WJ_SPAN_WAIT] = "wait"};
    uint64_t end = span->end ? span->end : line->end;
    size_t index = track_for(line, span);
    line->tracks[index].busy_until = end;
    char *kernel = span->kind == WJ_SPAN_KERNEL ? wj_kernel_in(line->journal, span->name) : NULL;
    json_object *event = begin_event(line, "X", kernel ? kernel : categories[span->kind]);
    free(kernel);
    wj_json_add_text(event, "cat", categories[span->kind]);
    add_track_id(line, event, index);
    add_microseconds(event, "ts", span->start - line->start);
    add_microseconds(event, "dur", end - span->start);
    wj_json_add(event, "args", arguments_of(span));
    end_event(line, event);
}

void wj_write_trace(FILE *file, const wj_journals *journals, uint64_t start, uint64_t end) {
    timeline line = {.file = file, .start = start, .end = end};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
    for (size_t i = 0; i < journals->count; i++) {
        line.journal = journals->list[i];
        end_naming(&line, begin_event(&line, "M", "process_name"), wj_program_of(line.journal));
        uint64_t position = 0;
        for (const void *span; (span = wj_next_record(line.journal, WJ_RECORD_SPAN, &position));)
            write_span(&line, span);
        line.earlier_tracks += (uint32_t)line.track_count;
        line.track_count = line.queue_count = 0;
    }
    fputs("\n]}\n", file);
    free(line.tracks);
}
