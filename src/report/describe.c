#include "report/describe.h"

#include "report/escape.h"
#include "report/variables.h"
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

// `line` is as for wj_drop_frames_within.
static void add_place(json_object *parent, const wj_journal *journal, wj_code_place place,
                      unsigned line) {
    wj_location location;
    wj_locate_in(journal, place, &location);
    wj_drop_frames_within(&location, line);
    add_owned(parent, "symbol", wj_name_place(journal, place, &location));
    wj_add_frames(parent, &location);
}

// The index of the program's own first frame.
static unsigned skip_runtime(const wj_journal *journal, const wj_stack_record *stack) {
    unsigned first = 0;
    for (unsigned i = 0; i < stack->count; i++) {
        const char *module = wj_text_in(journal, stack->calls[i].file);
        first = module && wj_matches_any(WJ_RUNTIME_LIBRARIES, module) ? i + 1 : first;
    }
    return first;
}

// A compiler launches a kernel through a function that has the kernel's line. Says if that was all.
static bool drop_launch_stub(wj_location *location) {
    const char *inner = location->frame_count ? location->frames->function : location->symbol;
    if (!inner || !strstr(inner, "__device_stub__"))
        return false;
    if (location->frame_count < 2)
        return true;
    memmove(location->frames, location->frames + 1, --location->frame_count * sizeof(wj_frame));
    return false;
}

static void add_script(json_object *calls, const char *script) {
    char *copy = wj_copy_text(script ? script : ""), *rest = copy;
    while (rest && *rest) {
        wj_location location = {.frame_count = 1};
        location.frames->function = strsep(&rest, "\n");
        location.frames->file = strsep(&rest, "\n");
        location.frames->line = rest ? (unsigned)strtoul(strsep(&rest, "\n"), NULL, 10) : 0;
        json_object *call = wj_json_add_object(calls, NULL);
        wj_add_name(call, "module", "Python");
        wj_add_name(call, "symbol", location.frames->function);
        wj_add_frames(call, &location);
    }
    free(copy);
}

static void add_stack(json_object *parent, const char *key, const wj_journal *journal,
                      wj_stack given) {
    const wj_stack_record *stack = wj_stack_in(journal, given);
    json_object *calls = wj_json_add_array(parent, key);
    for (unsigned i = skip_runtime(journal, stack); i < stack->count; i++) {
        wj_location location;
        wj_locate_in(journal, stack->calls[i], &location);
        if (drop_launch_stub(&location))
            continue;
        json_object *call = wj_json_add_object(calls, NULL);
        wj_add_name(call, "module", wj_text_in(journal, stack->calls[i].file));
        add_owned(call, "symbol", wj_name_place(journal, stack->calls[i], &location));
        wj_add_frames(call, &location);
        if (location.symbol && strcmp(location.symbol, "main") == 0)
            break;
    }
    add_script(calls, wj_text_in(journal, stack->script));
}

bool wj_has_users_line(json_object *place) {
    json_object *source = json_object_object_get(place, "source");
    const char *file = wj_json_text(source, "file");
    return file && wj_json_number(source, "line") && !wj_is_installed(file) && *file != '<';
}

static void add_callers(json_object *side, const wj_journal *journal, wj_stack given) {
    const wj_stack_record *stack = wj_stack_in(journal, given);
    json_object *callers = stack->count ? wj_json_add_array(side, "callers") : NULL;
    for (unsigned i = 0; i < stack->count; i++) {
        json_object *call = wj_json_add_object(callers, NULL);
        add_place(call, journal, stack->calls[i], 0);
        if (!wj_has_users_line(side) && wj_has_users_line(call))
            wj_json_add(side, "source", json_object_get(json_object_object_get(call, "source")));
    }
}

static json_object *describe_side(const wj_journal *journal, const wj_side_record *side) {
    json_object *result = wj_json_object();
    wj_add_name(result, "action", wj_text_in(journal, side->action));
    if (side->kernel) {
        add_owned(result, "kernel", wj_kernel_in(journal, side->kernel));
        wj_add_name(result, "kernel_symbol", wj_text_in(journal, side->kernel));
        wj_add_name(result, "instruction", wj_text_in(journal, side->instruction));
        wj_json_add_triple(result, "workgroup", side->workgroup);
        if (side->wave >= 0)
            wj_json_add_number(result, "wave", (uint64_t)side->wave);
        if (side->lane >= 0)
            wj_json_add_number(result, "lane", (uint64_t)side->lane);
        const wj_lane_record *lane = wj_lane_in(journal, side->variables);
        const char *file = wj_text_in(journal, side->code.file);
        add_place(result, journal, side->code, lane ? lane->line : 0);
        add_callers(result, journal, side->calls);
        if (lane && file)
            wj_add_variables(result, wj_module_at(file), lane);
    }
    if (side->launch)
        add_stack(result, "launch", journal, side->launch);
    return result;
}

bool wj_is_runtime_kernel(const char *name) {
    return !name || wj_matches_any("^__amd_rocclr_\n^(unnamed)$\n", name);
}

json_object *wj_users_launch(json_object *side) {
    WJ_FOR_ELEMENTS (call, side, "launch")
        if (wj_has_users_line(call))
            return call;
    return NULL;
}

static json_object *describe_allocation(const wj_journal *journal,
                                        const wj_finding_record *record) {
    json_object *result = wj_json_object();
    add_owned(result, "address", wj_format("0x%" PRIx64, record->allocation_base));
    wj_json_add_number(result, "bytes", record->allocation_size);
    add_stack(result, "made", journal, record->made);
    if (record->freed)
        add_stack(result, "freed", journal, record->freed);
    return result;
}

json_object *wj_describe_finding(const wj_journal *journal, const wj_finding_record *record) {
    json_object *finding = wj_json_object();
    const char *message = wj_text_in(journal, record->message);
    wj_json_add_text(finding, "kind", wj_finding_kinds[record->kind].id);
    wj_json_add_text(finding, "check", wj_finding_kinds[record->kind].check);
    wj_add_name(finding, "message", message ? message : wj_finding_kinds[record->kind].description);
    wj_add_name(finding, "advice", wj_text_in(journal, record->advice));
    if (record->flag_read.offset)
        add_place(wj_json_add_object(finding, "flag_read"), journal, record->flag_read, 0);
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
