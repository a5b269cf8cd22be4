// The data formats of buffers. `word3` is the last dword of a buffer descriptor. Components are 32
// bits, or 16 with `halves`.
#pragma once

#include "target/target.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WJ_UNORM,
    WJ_SNORM,
    WJ_USCALED,
    WJ_SSCALED,
    WJ_UINT,
    WJ_SINT,
    WJ_FLOAT = 7,
    WJ_SRGB = 9, // Only for images.
} wj_number_format;

// Of the four channels of a data format below 16, from the lowest bits up.
const uint8_t *wj_channel_widths(unsigned data_format);

// From gfx10 on, one number stands for a data format and a number format of gfx9. Returns false if
// it stands for none.
bool wj_format_split(wj_target target, unsigned unified, unsigned *data_format, unsigned *number);

// Of one element; 0 for an invalid format.
unsigned wj_format_bytes(wj_target target, uint32_t word3);

// Gives the components that the descriptor selects. `element` is NULL if it is out of range.
void wj_format_unpack(wj_target target, uint32_t word3, const uint8_t *element, bool halves,
                      uint32_t out[4]);

// Whether a component comes from the element, and is no constant.
bool wj_format_reads(wj_target target, uint32_t word3, unsigned index);

// Makes a whole element, in which a channel takes the first component that would read it. Those
// past `components` are 0, or on gfx12 the same as the first, as LLVM assumes when it drops them.
void wj_format_pack(wj_target target, uint32_t word3, const uint32_t in[4], unsigned components,
                    bool halves, uint8_t *element);

// The bits of word3 that a typed instruction overrides, and what it puts there.
uint32_t wj_format_typed_mask(wj_target target);
uint32_t wj_format_typed_bits(wj_target target, unsigned data_format, unsigned number);
