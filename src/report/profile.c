#include "report/profile.h"

#include "isa/isa.h"
#include "report/describe.h"
#include "report/escape.h"
#include "util/util.h"

#include <stdlib.h>

#define OTHER_COUNTS(X) X(instructions) X(active_lanes) X(lanes)

enum {
#define X(name, ...) COUNT_##name,
    OTHER_COUNTS(X) WJ_INSTRUCTION_MIX(X) WJ_TRAFFIC_COUNTS(X)
#undef X
        COUNTS
};

static const char *const count_names[] = {
#define X(name, ...) #name,
    OTHER_COUNTS(X) WJ_INSTRUCTION_MIX(X) WJ_TRAFFIC_COUNTS(X)
#undef X
};

static const uint8_t class_of_family[] = {
    [WJ_FAMILY_SALU] = COUNT_scalar,         [WJ_FAMILY_CONTROL] = COUNT_control,
    [WJ_FAMILY_SMEM] = COUNT_scalar_memory,  [WJ_FAMILY_VALU] = COUNT_vector,
    [WJ_FAMILY_COMPARE] = COUNT_vector,      [WJ_FAMILY_PACKED] = COUNT_vector,
    [WJ_FAMILY_MATRIX] = COUNT_matrix,       [WJ_FAMILY_DS] = COUNT_lds,
    [WJ_FAMILY_FLAT] = COUNT_memory,         [WJ_FAMILY_GLOBAL] = COUNT_memory,
    [WJ_FAMILY_SCRATCH] = COUNT_memory,      [WJ_FAMILY_BUFFER] = COUNT_memory,
    [WJ_FAMILY_TYPED_BUFFER] = COUNT_memory, [WJ_FAMILY_IMAGE] = COUNT_memory,
    [WJ_FAMILY_GRAPHICS] = COUNT_memory,
};

// Kernels and lines are gathered in objects, under keys that are not kept.
static json_object *find_or_add(json_object *parent, const char *key, bool *added) {
    json_object *found = json_object_object_get(parent, key);
    *added = !found;
    return found ? found : wj_json_add_object(parent, key);
}

static void add_to(json_object *object, const char *key, uint64_t amount) {
    json_object *old = json_object_object_get(object, key);
    if (old)
        json_object_set_uint64(old, json_object_get_uint64(old) + amount);
    else
        wj_json_add_number(object, key, amount);
}

static void add_counts(json_object *object, const uint64_t counts[COUNTS]) {
    for (unsigned i = 0; i < COUNTS; i++)
        add_to(object, count_names[i], counts[i]);
}

static json_object *kernel_of(json_object *kernels, const wj_journal *journal, wj_text name) {
    const char *symbol = wj_text_in(journal, name);
    bool added;
    json_object *kernel = find_or_add(kernels, symbol ? symbol : "", &added);
    if (added) {
        char *title = wj_kernel_in(journal, name);
        wj_add_name(kernel, "kernel", title);
        free(title);
        add_to(kernel, "launches", 0);
        add_to(kernel, "work_items", 0);
        add_counts(kernel, (uint64_t[COUNTS]){0});
        wj_json_add_object(kernel, "lines");
    }
    return kernel;
}

static void count_at(json_object *kernel, const wj_journal *journal, wj_code_place place,
                     const uint64_t counts[COUNTS]) {
    wj_location location;
    wj_locate_in(journal, place, &location);
    const wj_frame *frame = wj_users_frame(&location);
    char *key = frame ? wj_format("%s:%u", frame->file, frame->line)
                      : wj_name_place(journal, place, &location);
    bool added;
    json_object *line = find_or_add(json_object_object_get(kernel, "lines"), key, &added);
    if (added)
        wj_add_name(line, frame ? "file" : "symbol", frame ? frame->file : key);
    if (added && frame)
        wj_json_add_number(line, "line", frame->line);
    free(key);
    add_counts(line, counts);
    add_counts(kernel, counts);
}

static void count_block(json_object *kernels, const wj_journal *journal, const void *record) {
    const wj_block_record *block = record;
    json_object *kernel = kernel_of(kernels, journal, block->kernel);
    wj_code_place place = block->code;
    wj_instruction in;
    for (uint32_t at = 0;
         wj_decode(block->target, block->lanes, block->words + at, block->word_count - at, &in);
         at += in.word_count, place.offset += UINT64_C(4) * in.word_count) {
        uint64_t counts[COUNTS] = {[COUNT_instructions] = block->executions};
        counts[class_of_family[in.family]] = block->executions;
        if (in.family >= WJ_FAMILY_VALU) {
            counts[COUNT_active_lanes] = block->active_lanes;
            counts[COUNT_lanes] = block->executions * block->lanes;
        }
        count_at(kernel, journal, place, counts);
    }
}

static void count_traffic(json_object *kernels, const wj_journal *journal, const void *record) {
    const wj_traffic_record *traffic = record;
    const uint64_t counts[COUNTS] = {
#define X(name) [COUNT_##name] = traffic->counts.name,
        WJ_TRAFFIC_COUNTS(X)
#undef X
    };
    count_at(kernel_of(kernels, journal, traffic->kernel), journal, traffic->code, counts);
}

static void count_launch(json_object *kernels, const wj_journal *journal, const void *record) {
    const wj_span_record *span = record;
    const char *symbol = wj_text_in(journal, span->name);
    json_object *kernel = json_object_object_get(kernels, symbol ? symbol : "");
    if (span->kind != WJ_SPAN_KERNEL || !kernel) // The filter may have left it out.
        return;
    add_to(kernel, "launches", 1);
    add_to(kernel, "work_items", (uint64_t)span->grid[0] * span->grid[1] * span->grid[2]);
}

// The runtime's kernels come after the program's.
static uint64_t weight_of(json_object *row) {
    const char *kernel = wj_json_text(row, "kernel");
    return wj_json_number(row, "instructions") |
           (uint64_t)(!kernel || !wj_is_runtime_kernel(kernel)) << 63;
}

static int by_work(const void *left, const void *right) {
    uint64_t a = weight_of(*(json_object *const *)left),
             b = weight_of(*(json_object *const *)right);
    return (a < b) - (a > b);
}

static json_object *ranked(json_object *gathered) {
    json_object *list = wj_json_array();
    json_object_iter each;
    json_object_object_foreachC(gathered, each) wj_json_add(list, NULL, json_object_get(each.val));
    json_object_array_sort(list, by_work);
    return list;
}

json_object *wj_profile_of(const wj_journals *journals) {
    static const struct {
        wj_record_kind kind;
        void (*count)(json_object *kernels, const wj_journal *journal, const void *record);
    } passes[] = {{WJ_RECORD_BLOCK, count_block},
                  {WJ_RECORD_TRAFFIC, count_traffic},
                  {WJ_RECORD_SPAN, count_launch}};
    json_object *kernels = wj_json_object();
    for (size_t pass = 0; pass < WJ_COUNT(passes); pass++) {
        for (size_t i = 0; i < journals->count; i++) {
            uint64_t position = 0;
            for (const void *record;
                 (record = wj_next_record(journals->list[i], passes[pass].kind, &position));)
                passes[pass].count(kernels, journals->list[i], record);
        }
    }
    json_object *list = ranked(kernels);
    json_object_put(kernels);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *kernel = json_object_array_get_idx(list, i);
        wj_json_add(kernel, "lines", ranked(json_object_object_get(kernel, "lines")));
    }
    return list;
}
