#include "report/text.h"

#include "report/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALARM "\033[1;31m"
#define BOLD "\033[1m"
#define PLAIN "\033[0m"

static const char *style(const char *code) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool wanted = !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
    return wanted && isatty(STDERR_FILENO) ? code : "";
}

// Writes nothing if there is no such member.
static void put(FILE *file, const char *before, json_object *object, const char *key) {
    if (!wj_json_text(object, key))
        return;
    fputs(before, file);
    wj_put_escaped(file, wj_json_text(object, key), WJ_FOR_TERMINAL);
}

static void put_line(FILE *file, const char *before, json_object *frame) {
    put(file, before, frame, "file");
    if (wj_json_number(frame, "line"))
        put(file, ":", frame, "line");
    if (wj_json_number(frame, "line") && wj_json_number(frame, "column"))
        put(file, ":", frame, "column");
}

void wj_put_frames(FILE *file, json_object *place, const char *indent) {
    const char *lead = "at";
    WJ_FOR_ELEMENTS (frame, place, "frames") {
        fprintf(file, "\n%s%s", indent, lead);
        put_line(file, " ", frame);
        put(file, ", in ", frame, "function");
        lead = "inlined at";
    }
}

static void put_place(FILE *file, json_object *place) {
    wj_put_frames(file, place, "    ");
    if (wj_json_element(place, "frames", 0))
        return;
    put(file, "\n    at ", place, "symbol");
    put(file, ", in ", place, "module");
}

static void put_side(FILE *file, json_object *side) {
    fprintf(file, "\n  %s", style(BOLD));
    put(file, "", side, "action");
    fputs(style(PLAIN), file);
    put(file, " in kernel ", side, "kernel");
    put_place(file, side);
    put(file, "\n    ", side, "instruction");
    const char *before = "\n    workgroup (";
    WJ_FOR_ELEMENTS (coordinate, side, "workgroup") {
        fprintf(file, "%s%s", before, json_object_get_string(coordinate));
        before = ", ";
    }
    fputs(")", file);
    put(file, ", wave ", side, "wave");
    put(file, ", lane ", side, "lane");
}

static void put_allocation(FILE *file, json_object *allocation) {
    put(file, "\n  the allocation of ", allocation, "bytes");
    put(file, " bytes at ", allocation, "address");
    fputs(wj_json_element(allocation, "made", 0) ? " was made" : " is the runtime's", file);
    WJ_FOR_ELEMENTS (call, allocation, "made")
        put_place(file, call);
    if (wj_json_element(allocation, "freed", 0))
        fputs("\n  and freed", file);
    WJ_FOR_ELEMENTS (call, allocation, "freed")
        put_place(file, call);
}

void wj_print_finding(json_object *finding) {
    fprintf(stderr, "wavejit: %s%s%s", style(ALARM), wj_json_text(finding, "kind"), style(PLAIN));
    put(stderr, ": ", finding, "message");
    WJ_FOR_ELEMENTS (side, finding, "sides")
        put_side(stderr, side);
    if (json_object_object_get(finding, "allocation"))
        put_allocation(stderr, json_object_object_get(finding, "allocation"));
    put(stderr, "\n  in ", finding, "program");
    put(stderr, ", process ", finding, "pid");
    put(stderr, ", on GPU ", finding, "gpu");
    fputs("\n", stderr);
    fflush(stderr);
}

json_object *wj_main_place(json_object *finding) {
    json_object *side = wj_json_element(finding, "sides", 0);
    if (side)
        return side;
    json_object *allocation = json_object_object_get(finding, "allocation");
    WJ_FOR_ELEMENTS (call, allocation, "made")
        if (json_object_object_get(call, "source"))
            return call;
    return wj_json_element(allocation, "made", 0);
}

void wj_print_summary(json_object *report) {
    size_t count = json_object_array_length(json_object_object_get(report, "findings"));
    fprintf(stderr, "wavejit: %s%zu finding%s%s", style(count ? ALARM : BOLD), count,
            count == 1 ? "" : "s", style(PLAIN));
    if (wj_json_number(report, "suppressed"))
        fprintf(stderr, ", and %" PRIu64 " suppressed", wj_json_number(report, "suppressed"));
    WJ_FOR_ELEMENTS (finding, report, "findings") {
        json_object *place = wj_main_place(finding);
        fprintf(stderr, "\n  %8" PRIu64 " x %s", wj_json_number(finding, "count"),
                wj_json_text(finding, "kind"));
        if (json_object_object_get(place, "source"))
            put_line(stderr, " at ", json_object_object_get(place, "source"));
        else
            put(stderr, " at ", place, "symbol");
    }
    fputs("\n", stderr);
    fflush(stderr);
}
