#include "gpu/packet_layout.h"

#include "gpu/queue.h"
#include "util/util.h"

#include <inttypes.h>

enum { LARGEST_IN_A_SET = 14 };

static bool applies(wj_target_set targets, wj_target target) {
    return !targets || wj_target_in(target, targets);
}

size_t wj_find_layout(const wj_packet_layout *layouts, size_t count, wj_target target,
                      uint32_t header) {
    size_t i = 0;
    while (i < count && ((header & layouts[i].opcode_mask) != layouts[i].opcode ||
                         !applies(layouts[i].targets, target)))
        i++;
    return i;
}

static uint32_t value_of(const wj_packet_field *field, const uint32_t *words) {
    return wj_field(words[field->word], field->first_bit, field->width);
}

// A field with a value that is not accepted, or else reserved bits that are set, or neither.
typedef struct {
    const wj_packet_field *field;
    unsigned word;
    uint32_t reserved;
} objection;

static objection find_objection(const wj_packet_layout *layout, wj_target target,
                                const uint32_t *words) {
    uint32_t defined[WJ_LONGEST_LAYOUT] = {layout->opcode_mask};
    for (const wj_packet_field *field = layout->fields; field && field->name; field++) {
        if (!applies(field->targets, target))
            continue;
        uint32_t value = value_of(field, words);
        if (field->accepted > 0 && (value > LARGEST_IN_A_SET || !(field->accepted >> value & 1)))
            return (objection){.field = field};
        defined[field->word] |= (uint32_t)wj_low_bits(field->width) << field->first_bit;
    }
    for (unsigned word = 0; word < layout->words; word++)
        if (defined[word] && words[word] & ~defined[word])
            return (objection){.word = word, .reserved = words[word] & ~defined[word]};
    return (objection){0};
}

bool wj_packet_is_supported(const wj_packet_layout *layout, wj_target target,
                            const uint32_t *words) {
    objection found = find_objection(layout, target, words);
    return !found.field && !found.reserved;
}

bool wj_check_packet(wj_queue *queue, uint32_t error, const wj_packet_layout *layout,
                     const uint32_t *words) {
    objection found = find_objection(layout, queue->gpu->config.target, words);
    if (found.field)
        wj_queue_fail(queue, error, "%s: %s = %" PRIu32 " is not supported", layout->name,
                      found.field->name, value_of(found.field, words));
    else if (found.reserved)
        wj_queue_fail(queue, error, "%s: bits 0x%08" PRIx32 " of dword %u are reserved on this GPU",
                      layout->name, found.reserved, found.word);
    return !found.field && !found.reserved;
}
