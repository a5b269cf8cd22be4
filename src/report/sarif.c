#include "report/sarif.h"

#include "report/describe.h"
#include "report/escape.h"
#include "report/text.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_NAME "SRCROOT"

static void add_message(json_object *parent, const char *key, const char *text) {
    wj_json_add_text(wj_json_add_object(parent, key), "text", text ? text : "");
}

static void add_uri(json_object *artifact, const char *path, const char *suffix) {
    char *escaped = wj_escaped(path, WJ_FOR_URI);
    char *uri = wj_format("%s%s%s", *path == '/' ? "file://" : "", escaped, suffix);
    wj_json_add_text(artifact, "uri", uri);
    free(uri);
    free(escaped);
}

// Services match paths with their repository's, so those below the current folder are relative.
static void add_source(json_object *location, json_object *frame, const char *root) {
    const char *path = wj_json_text(frame, "file");
    if (!path)
        return;
    json_object *physical = wj_json_add_object(location, "physicalLocation");
    json_object *artifact = wj_json_add_object(physical, "artifactLocation");
    bool is_below = root && strncmp(path, root, strlen(root)) == 0 && path[strlen(root)] == '/';
    add_uri(artifact, is_below ? path + strlen(root) + 1 : path, "");
    if (is_below)
        wj_json_add_text(artifact, "uriBaseId", ROOT_NAME);
    if (!wj_json_number(frame, "line"))
        return;
    json_object *region = wj_json_add_object(physical, "region");
    wj_json_add_number(region, "startLine", wj_json_number(frame, "line"));
    if (wj_json_number(frame, "column"))
        wj_json_add_number(region, "startColumn", wj_json_number(frame, "column"));
}

static void add_function(json_object *location, const char *name) {
    if (name)
        wj_json_add_text(wj_json_add_object(wj_json_add_array(location, "logicalLocations"), NULL),
                         "fullyQualifiedName", name);
}

static json_object *add_location(json_object *list, const char *key, json_object *place,
                                 const char *root) {
    json_object *location = wj_json_add_object(list, key);
    add_source(location, json_object_object_get(place, "source"), root);
    add_function(location, wj_json_text(place, "symbol"));
    return location;
}

static json_object *add_stack(json_object *stacks, const char *title) {
    json_object *stack = wj_json_add_object(stacks, NULL);
    add_message(stack, "message", title);
    return wj_json_add_array(stack, "frames");
}

static void add_frames(json_object *frames, json_object *place, const char *root) {
    if (!wj_json_element(place, "frames", 0))
        add_location(wj_json_add_object(frames, NULL), "location", place, root);
    WJ_FOR_ELEMENTS (frame, place, "frames") {
        json_object *location = wj_json_add_object(wj_json_add_object(frames, NULL), "location");
        add_source(location, frame, root);
        add_function(location, wj_json_text(frame, "function"));
    }
}

static void add_sides(json_object *result, json_object *finding, const char *root) {
    json_object *related = wj_json_add_array(result, "relatedLocations");
    json_object *stacks = wj_json_add_array(result, "stacks");
    WJ_FOR_ELEMENTS (side, finding, "sides") {
        json_object *location = add_location(
            related, NULL,
            !wj_has_users_line(side) && wj_users_launch(side) ? wj_users_launch(side) : side, root);
        wj_json_add_number(location, "id", side_index);
        add_message(location, "message", wj_json_text(side, "action"));
        // The schema wants no two stacks to be equal.
        char *title = wj_format("%zu: %s", side_index, wj_json_text(side, "action"));
        json_object *frames = add_stack(stacks, title);
        if (wj_json_text(side, "kernel"))
            add_frames(frames, side, root);
        WJ_FOR_ELEMENTS (call, side, "callers")
            add_frames(frames, call, root);
        WJ_FOR_ELEMENTS (call, side, "launch")
            add_frames(frames, call, root);
        free(title);
    }
    static const char *const events[] = {"made", "freed"};
    json_object *allocation = json_object_object_get(finding, "allocation");
    for (size_t i = 0; i < WJ_COUNT(events) && wj_json_element(allocation, events[i], 0); i++) {
        json_object *frames = add_stack(stacks, i ? "freed here" : "allocated here");
        WJ_FOR_ELEMENTS (call, allocation, events[i])
            add_frames(frames, call, root);
    }
}

static void add_result(json_object *results, json_object *finding, const char *root) {
    json_object *result = wj_json_add_object(results, NULL);
    wj_json_add_text(result, "ruleId", wj_json_text(finding, "kind"));
    wj_json_add_text(result, "level", "error");
    const char *advice = wj_json_text(finding, "advice");
    char *message = wj_format("%s%s%s", wj_json_text(finding, "message"), advice ? "; " : "",
                              advice ? advice : "");
    add_message(result, "message", message);
    free(message);
    wj_json_add_number(result, "occurrenceCount", wj_json_number(finding, "count"));
    if (wj_main_place(finding))
        add_location(wj_json_add_array(result, "locations"), NULL, wj_main_place(finding), root);
    add_sides(result, finding, root);
}

static void add_tool(json_object *run) {
    json_object *driver = wj_json_add_object(wj_json_add_object(run, "tool"), "driver");
    wj_json_add_text(driver, "name", "wavejit");
    wj_json_add_text(driver, "version", WJ_VERSION);
    json_object *rules = wj_json_add_array(driver, "rules");
    for (unsigned kind = 0; kind < WJ_FINDING_SNAPSHOT; kind++) {
        json_object *rule = wj_json_add_object(rules, NULL);
        wj_json_add_text(rule, "id", wj_finding_kinds[kind].id);
        add_message(rule, "shortDescription", wj_finding_kinds[kind].description);
    }
}

json_object *wj_sarif_of(json_object *report) {
    json_object *log = wj_json_object();
    wj_json_add_text(log, "$schema", SCHEMA);
    wj_json_add_text(log, "version", "2.1.0");
    json_object *run = wj_json_add_object(wj_json_add_array(log, "runs"), NULL);
    add_tool(run);
    char *root = getcwd(NULL, 0);
    if (root)
        add_uri(wj_json_add_object(wj_json_add_object(run, "originalUriBaseIds"), ROOT_NAME), root,
                root[1] ? "/" : "");
    json_object *results = wj_json_add_array(run, "results");
    WJ_FOR_ELEMENTS (finding, report, "findings")
        add_result(results, finding, root);
    free(root);
    return log;
}
