#include "report/describe.h"

#include "report/escape.h"
#include "util/pattern.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const wj_kind_facts wj_finding_kinds[] = {
#define X(name, id, check, description) {id, check, description},
    WJ_FINDING_KINDS(X)
#undef X
};

static json_object *describe_frame(const wj_frame *frame) {
    json_object *result = wj_json_object();
    wj_add_name(result, "function", frame->function);
    wj_add_name(result, "file", frame->file);
    wj_json_add_number(result, "line", frame->line);
    wj_json_add_number(result, "column", frame->column);
    return result;
}

void wj_add_frames(json_object *place, const wj_location *location) {
    if (wj_users_frame(location))
        wj_json_add(place, "source", describe_frame(wj_users_frame(location)));
    json_object *frames = wj_json_add_array(place, "frames");
    for (unsigned i = 0; i < location->frame_count; i++)
        wj_json_add(frames, NULL, describe_frame(&location->frames[i]));
}

static void add_owned(json_object *parent, const char *key, char *text) {
    wj_add_name(parent, key, text);
    free(text);
}

static void add_place(json_object *parent, const wj_journal *journal, wj_code_place place) {
    wj_location location;
    wj_locate_in(journal, place, &location);
    add_owned(parent, "symbol", wj_name_place(journal, place, &location));
    wj_add_frames(parent, &location);
}

static json_object *describe_side(const wj_journal *journal, const wj_side_record *side) {
    json_object *result = wj_json_object();
    wj_add_name(result, "action", wj_text_in(journal, side->action));
    add_owned(result, "kernel", wj_kernel_in(journal, side->kernel));
    wj_add_name(result, "kernel_symbol", wj_text_in(journal, side->kernel));
    wj_add_name(result, "instruction", wj_text_in(journal, side->instruction));
    wj_json_add_triple(result, "workgroup", side->workgroup);
    if (side->wave >= 0)
        wj_json_add_number(result, "wave", (uint64_t)side->wave);
    if (side->lane >= 0)
        wj_json_add_number(result, "lane", (uint64_t)side->lane);
    add_place(result, journal, side->code);
    return result;
}

// The index of the program's own first frame.
static unsigned skip_runtime(const wj_journal *journal, const wj_code_place *stack) {
    unsigned first = 0;
    for (unsigned i = 0; i < WJ_HOST_FRAMES; i++) {
        const char *module = wj_text_in(journal, stack[i].file);
        first = module && wj_matches_any(WJ_RUNTIME_LIBRARIES, module) ? i + 1 : first;
    }
    return first;
}

static void add_stack(json_object *parent, const char *key, const wj_journal *journal,
                      const wj_code_place *stack) {
    json_object *calls = wj_json_add_array(parent, key);
    for (unsigned i = skip_runtime(journal, stack); i < WJ_HOST_FRAMES && stack[i].offset; i++) {
        json_object *call = wj_json_add_object(calls, NULL);
        wj_add_name(call, "module", wj_text_in(journal, stack[i].file));
        add_place(call, journal, stack[i]);
        if (strncmp(wj_json_text(call, "symbol"), "main+", strlen("main+")) == 0)
            break;
    }
}

static json_object *describe_allocation(const wj_journal *journal,
                                        const wj_finding_record *record) {
    json_object *result = wj_json_object();
    add_owned(result, "address", wj_format("0x%" PRIx64, record->allocation_base));
    wj_json_add_number(result, "bytes", record->allocation_size);
    add_stack(result, "made", journal, record->made);
    if (record->freed->offset)
        add_stack(result, "freed", journal, record->freed);
    return result;
}

json_object *wj_describe_finding(const wj_journal *journal, const wj_finding_record *record) {
    json_object *finding = wj_json_object();
    const char *message = wj_text_in(journal, record->message);
    wj_json_add_text(finding, "kind", wj_finding_kinds[record->kind].id);
    wj_json_add_text(finding, "check", wj_finding_kinds[record->kind].check);
    wj_add_name(finding, "message", message ? message : wj_finding_kinds[record->kind].description);
    wj_json_add_number(finding, "count", 0);
    wj_json_add_number(finding, "pid", (uint64_t)journal->header->pid);
    add_owned(finding, "program", wj_program_of(journal));
    if (record->gpu >= 0)
        wj_json_add_number(finding, "gpu", (uint64_t)record->gpu);
    if (record->address)
        add_owned(finding, "address", wj_format("0x%" PRIx64, record->address));
    json_object *sides = wj_json_add_array(finding, "sides");
    for (unsigned i = 0; i < record->side_count; i++)
        wj_json_add(sides, NULL, describe_side(journal, &record->sides[i]));
    if (record->allocation_size)
        wj_json_add(finding, "allocation", describe_allocation(journal, record));
    return finding;
}
