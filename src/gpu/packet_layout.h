// Packets as tables of fields. An opcode does not say what a packet means: one flag can add a
// destination, or a dword. So a packet runs only if each of its fields has a value that is
// honoured, and otherwise fails its queue, with the field's name. docs/packets.md has the sources.
#pragma once

#include "target/target.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wj_queue;

// What is accepted in a field. Any other number is a set of values, with a bit for each.
enum {
    WJ_HONOURED = -1, // Any value, which the packet's handler reads.
    WJ_HINT = -2,     // Any value, since it affects only caching or timing.
    WJ_REFUSED = 1,   // Only 0.
};

typedef struct {
    const char *name; // AMD's. NULL ends a list.
    uint8_t word, first_bit, width;
    int16_t accepted;
    wj_target_set targets; // Here and in a layout, a row that names none is for all.
} wj_packet_field;

#define WJ_FIELD(name, word, first_bit, width, accepted) {name, word, first_bit, width, accepted, 0}

enum { WJ_LONGEST_LAYOUT = 16 };

// A dword that no field mentions is an operand, such as an address, and is read whole. In the
// others, a bit that belongs to no field is reserved, and must be clear.
typedef struct {
    const char *name;
    uint32_t opcode, opcode_mask; // In the first dword.
    uint8_t words;                // At least.
    wj_target_set targets;
    const wj_packet_field *fields;
} wj_packet_layout;

// Returns the index of the first layout that the header fits, or `count`.
size_t wj_find_layout(const wj_packet_layout *layouts, size_t count, wj_target target,
                      uint32_t header);

// These take the layout's `words`. The second fails the queue, with `error`, if the first says no.
bool wj_packet_is_supported(const wj_packet_layout *layout, wj_target target,
                            const uint32_t *words);
bool wj_check_packet(struct wj_queue *queue, uint32_t error, const wj_packet_layout *layout,
                     const uint32_t *words);
