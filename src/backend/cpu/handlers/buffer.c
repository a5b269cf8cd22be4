#include "backend/cpu/handlers/buffer.h"

// Beyond any index or offset, and small enough for signed arithmetic.
#define UNLIMITED (UINT64_C(1) << 62)

// RDNA's OOB_SELECT.
enum { CHECK_INDEX_AND_OFFSET, CHECK_INDEX, CHECK_EMPTY, CHECK_RAW };

static void limit_bytes(wj_buffer *buffer, uint32_t size, uint32_t scalar_offset) {
    buffer->limit = size - WJ_MIN(size, scalar_offset);
}

static void limit_by_addressing(wj_buffer *buffer, uint32_t size, uint32_t scalar_offset,
                                bool indexed) {
    if (indexed && buffer->stride)
        buffer->records = size;
    else if (indexed || !buffer->adds_lane) // Private memory has no range check.
        limit_bytes(buffer, size, scalar_offset);
}

static void limit_as_selected(wj_buffer *buffer, uint32_t size, uint32_t scalar_offset,
                              const wj_target_facts *facts) {
    unsigned check = wj_field(buffer->format_word, 28, 2);
    if (check == CHECK_RAW && facts->swizzled_raw_checks_index && buffer->interleave &&
        buffer->stride)
        check = CHECK_INDEX_AND_OFFSET;
    if (check == CHECK_RAW) {
        limit_bytes(buffer, size, scalar_offset);
        buffer->limits_place = !facts->swizzled_raw_checks_index && buffer->interleave;
    } else if (size == 0) {
        buffer->limit = 0;
    } else if (check != CHECK_EMPTY) {
        buffer->records = size;
        buffer->limit = check == CHECK_INDEX ? UNLIMITED : buffer->stride;
    }
}

void wj_read_buffer(wj_wave *wave, const wj_step *step, wj_buffer *buffer) {
    const uint32_t *words = wj_at(wave, step->arg[WJ_ARG_BASE]);
    uint32_t scalar_offset = step->arg[WJ_ARG_SCALAR_OFFSET] == WJ_ABSENT
                                 ? 0
                                 : wj_read32(wj_at(wave, step->arg[WJ_ARG_SCALAR_OFFSET]));
    const wj_target_facts *facts = &wj_facts[wave->config->target];
    unsigned swizzle = facts->swizzle_sizes ? words[1] >> 30 : words[1] >> 31;
    *buffer = (wj_buffer){
        .base = (wj_read64(words) & wj_low_bits(48)) + scalar_offset,
        .records = UNLIMITED,
        .limit = UNLIMITED,
        .stride = wj_field(words[1], 16, 14),
        .interleave = swizzle ? 8U << wj_field(words[3], 21, 2) : 0,
        .element = swizzle == 3 ? 16 : 4,
        .format_word = words[3],
        .adds_lane = wj_field(words[3], 23, 1),
    };
    if (step->access.flags & WJ_ACCESS_OOB_SELECT)
        limit_as_selected(buffer, words[2], scalar_offset, facts);
    else
        limit_by_addressing(buffer, words[2], scalar_offset, step->arg[WJ_ARG_INDEX] != WJ_ABSENT);
}
