#include "check/looks/lines.h"

#include "check/journal.h"
#include "check/source_lines.h"
#include "object/loaded.h"
#include "util/memo.h"
#include "util/util.h"

// Of one code object.
typedef struct {
    uint64_t base;
    wj_line_point *points[WJ_MOST_LOOKS];
    size_t counts[WJ_MOST_LOOKS];
} object_lines;

static wj_memo objects;

static const object_lines *lines_of(const wj_kernel_code *kernel) {
    wj_memo_key key = {kernel->identity, 0, 0};
    object_lines *found = wj_memo_find(&objects, key);
    if (found)
        return found;
    found = wj_allocate(1, sizeof *found);
    const wj_looks *looks = &wj_run()->looks;
    wj_region loaded;
    bool is_loaded = wj_code_object_at(kernel->memory, kernel->entry, &loaded);
    for (unsigned i = 0; i < looks->line_count && is_loaded; i++) {
        found->base = loaded.base;
        found->points[i] =
            wj_points_of_line(&loaded, kernel->target, looks->lines[i], &found->counts[i]);
        if (found->counts[i])
            wj_journal_note_look(i,
                                 found->points[i]->offset ? WJ_LOOK_HAS_TARGET : WJ_LOOK_IS_NEAR);
    }
    return wj_memo_add(&objects, key, found);
}

unsigned wj_find_printed_lines(const wj_kernel_code *kernel) {
    const object_lines *object = lines_of(kernel);
    uint64_t entry = kernel->entry - object->base;
    unsigned lines = 0;
    for (unsigned i = 0; i < WJ_MOST_LOOKS; i++) {
        for (size_t k = 0; k < object->counts[i]; k++) {
            wj_line_point point = object->points[i][k];
            bool is_elsewhere =
                point.kernel_end && (entry < point.kernel_start || entry >= point.kernel_end);
            lines |= (unsigned)(point.offset && !is_elsewhere) << i;
        }
    }
    return lines;
}

unsigned wj_printed_lines_at(uint64_t identity, uint64_t pc) {
    const object_lines *object = wj_memo_find(&objects, (wj_memo_key){identity, 0, 0});
    unsigned lines = 0;
    for (unsigned i = 0; i < WJ_MOST_LOOKS && object; i++)
        for (size_t k = 0; k < object->counts[i]; k++)
            lines |= (unsigned)(object->points[i][k].offset == pc - object->base) << i;
    return lines;
}
