#include "report/text.h"

#include "report/describe.h"
#include "report/escape.h"
#include "util/demangle.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 100, MOST_CALLS = 8 };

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

// Its whole name is in the JSON.
static void put_name(FILE *file, const char *before, json_object *object, const char *key) {
    if (!wj_json_text(object, key))
        return;
    char *name = wj_copy_text(wj_json_text(object, key));
    char *offset = strrchr(name, '+');
    char *tail = wj_copy_text(offset && strncmp(offset, "+0x", 3) == 0 ? offset : "");
    name[strlen(name) - strlen(tail)] = '\0';
    if (strlen(name) > LONGEST_NAME)
        wj_shorten_name(name, LONGEST_NAME);
    fputs(before, file);
    wj_put_escaped(file, name, WJ_FOR_TERMINAL);
    wj_put_escaped(file, tail, WJ_FOR_TERMINAL);
    free(tail);
    free(name);
}

static void put_frames(FILE *file, json_object *place, const char *indent, const char *lead) {
    WJ_FOR_ELEMENTS (frame, place, "frames") {
        fprintf(file, "\n%s%s", indent, lead);
        put_line(file, " ", frame);
        put_name(file, ", in ", frame, "function");
        lead = "inlined at";
    }
}

void wj_put_frames(FILE *file, json_object *place, const char *indent) {
    put_frames(file, place, indent, "at");
}

void wj_put_variables(FILE *file, json_object *place, const char *indent) {
    WJ_FOR_ELEMENTS (function, place, "variables") {
        fprintf(file, "\n%s", indent);
        put(file, "variables of lane ", function, "lane");
        put_name(file, ", in ", function, "function");
        json_object *values = json_object_object_get(function, "values");
        json_object_object_foreach(values, name, value) {
            fprintf(file, "\n%s  ", indent);
            wj_put_escaped(file, name, WJ_FOR_TERMINAL);
            fputs(" = ", file);
            wj_put_escaped(file, json_object_get_string(value), WJ_FOR_TERMINAL);
        }
    }
}

static void put_place(FILE *file, json_object *place, const char *lead) {
    put_frames(file, place, "    ", lead);
    if (wj_json_element(place, "frames", 0) || !wj_json_text(place, "symbol"))
        return;
    fprintf(file, "\n    %s", lead);
    put_name(file, " ", place, "symbol");
    put(file, ", in ", place, "module");
}

// Of the calls within a library that has no lines, only the innermost is shown.
static void put_stack(FILE *file, json_object *owner, const char *key, const char *lead) {
    const char *last_module = "";
    unsigned shown = 0;
    WJ_FOR_ELEMENTS (call, owner, key) {
        const char *module = wj_json_text(call, "module") ? wj_json_text(call, "module") : "";
        bool is_inside = !wj_json_element(call, "frames", 0) && strcmp(module, last_module) == 0;
        if (!is_inside && (shown < MOST_CALLS || wj_has_users_line(call)))
            put_place(file, call, shown++ ? "called at" : lead);
        last_module = module;
    }
}

static void put_side(FILE *file, json_object *side, json_object *previous) {
    fprintf(file, "\n  %s", style(BOLD));
    put(file, "", side, "action");
    fputs(style(PLAIN), file);
    put_name(file, " in kernel ", side, "kernel");
    put_place(file, side, "at");
    WJ_FOR_ELEMENTS (call, side, "callers")
        put_place(file, call, "called at");
    put(file, "\n    ", side, "instruction");
    const char *before = "\n    workgroup (";
    WJ_FOR_ELEMENTS (coordinate, side, "workgroup") {
        fprintf(file, "%s%s%s", before, json_object_get_string(coordinate),
                coordinate_index == 2 ? ")" : "");
        before = ", ";
    }
    put(file, ", wave ", side, "wave");
    put(file, ", lane ", side, "lane");
    if (!json_object_equal(json_object_object_get(side, "launch"),
                           json_object_object_get(previous, "launch")))
        put_stack(file, side, "launch", wj_json_text(side, "kernel") ? "launched at" : "at");
    wj_put_variables(file, side, "    ");
}

static void put_allocation(FILE *file, json_object *allocation) {
    put(file, "\n  the allocation of ", allocation, "bytes");
    put(file, " bytes at ", allocation, "address");
    fputs(wj_json_element(allocation, "made", 0) ? " was made" : " is the runtime's", file);
    put_stack(file, allocation, "made", "at");
    if (wj_json_element(allocation, "freed", 0))
        fputs("\n  and freed", file);
    put_stack(file, allocation, "freed", "at");
}

void wj_print_finding(json_object *finding) {
    fprintf(stderr, "wavejit: %s%s%s", style(ALARM), wj_json_text(finding, "kind"), style(PLAIN));
    put(stderr, ": ", finding, "message");
    json_object *leading = wj_main_place(finding),
                *source = json_object_object_get(leading, "source");
    json_object *first = wj_json_element(wj_json_element(finding, "sides", 0), "frames", 0);
    if (wj_json_element(finding, "sides", 0) && wj_has_users_line(leading) &&
        !json_object_equal(source, first)) {
        put_line(stderr, "\n  from ", source);
        put_name(stderr, ", in ", source, "function");
    }
    put(stderr, "\n  ", finding, "advice");
    WJ_FOR_ELEMENTS (side, finding, "sides")
        put_side(stderr, side,
                 side_index ? wj_json_element(finding, "sides", side_index - 1) : NULL);
    if (json_object_object_get(finding, "flag_read")) {
        fputs("\n  the atomic or flag was read", stderr);
        put_place(stderr, json_object_object_get(finding, "flag_read"), "at");
    }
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
    if (side && !wj_has_users_line(side) && wj_users_launch(side))
        return wj_users_launch(side);
    if (side)
        return wj_json_text(side, "kernel") || !wj_json_element(side, "launch", 0)
                   ? side
                   : wj_json_element(side, "launch", 0);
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
            put_name(stderr, " at ", place, "symbol");
    }
    WJ_FOR_ELEMENTS (known, report, "known")
        fprintf(stderr, "\n  %8" PRIu64 " x suppressed in %s: %s", wj_json_number(known, "count"),
                wj_json_text(known, "owner"), wj_json_text(known, "reason"));
    if (wj_json_element(report, "known", 0))
        fputs("\n  --no-default-suppressions reports those too", stderr);
    fputs("\n", stderr);
    fflush(stderr);
}
