#include "check/memory/private_arrays.h"

#include "check/source_lines.h"
#include "object/loaded.h"
#include "util/memo.h"
#include "util/util.h"

#include <inttypes.h>

// Up to here a spill has its place in the instruction's offset.
enum { SMALL_FRAME = 4096 };

static wj_memo arrays;

bool wj_find_private_arrays(const wj_kernel_code *kernel, uint64_t entry) {
    static wj_memo counts;
    wj_memo_key key = {kernel->identity, 0, 0};
    size_t *count = wj_memo_find(&counts, key);
    if (count)
        return *count;
    count = wj_allocate(1, sizeof *count);
    wj_region object;
    wj_subscript_record *list = wj_code_object_at(kernel->memory, entry, &object)
                                    ? wj_subscripts_in(&object, kernel->target, count)
                                    : NULL;
    for (size_t i = 0; list && i < *count; i++)
        wj_memo_add(&arrays, (wj_memo_key){object.base + list[i].offset, kernel->identity, 0},
                    &list[i]);
    return *(size_t *)wj_memo_add(&counts, key, count);
}

const wj_subscript_record *wj_private_array_of(uint64_t identity, uint64_t pc) {
    return wj_memo_find(&arrays, (wj_memo_key){pc, identity, 0});
}

void wj_report_private_overrun(wj_side side, const wj_straying *lanes, unsigned bytes,
                               uint32_t private_bytes) {
    const wj_subscript_record *array = wj_private_array_of(side.kernel->identity, side.pc);
    side.lane = __builtin_ctzll(lanes->outside);
    wj_finding finding = {.kind = WJ_FINDING_SCRATCH_OVERRUN, .sides = &side, .side_count = 1};
    // The access itself reports what lies outside all private memory.
    if ((uint64_t)lanes->outside_address + bytes > private_bytes ||
        (array->may_be_spill && private_bytes > SMALL_FRAME) || wj_is_repeat(&finding))
        return;
    wj_report(&finding, "%u-byte %s reaches offset %" PRId32 " of %s, which has %u bytes", bytes,
              side.action, (int32_t)(lanes->outside_address - lanes->start), array->name,
              array->size);
}
