// Evaluates where DWARF says that a variable is, for one work-item.
#pragma once

#include "check/records.h"

#include <elfutils/libdw.h>

// One call's view of it.
typedef struct {
    const wj_lane_record *lane;
    uint64_t offset;    // Of its instruction.
    bool has_registers; // A caller's have been used again.
    bool has_base;
    uint32_t base; // Of its frame, in private memory.
} wj_lane_frame;

typedef enum {
    WJ_IS_KNOWN, // In part at least.
    WJ_IS_OPTIMISED_OUT,
    WJ_IS_IN_REGISTER, // That cannot be trusted.
    WJ_IS_ELSEWHERE,   // In memory that was not kept.
    WJ_IS_IN_LDS,
} wj_whereabouts;

// Both arrays have a byte for each of the value's.
typedef struct {
    uint8_t *bytes;
    bool *is_known;
    size_t size;
} wj_contents;

// It must start with nothing known.
wj_whereabouts wj_read_variable(const wj_lane_frame *frame, Dwarf_Die *variable,
                                wj_contents contents);

// Says whether all of it is in private memory that was kept.
bool wj_read_private(const wj_lane_record *lane, uint64_t address, wj_contents contents);

static inline int64_t wj_with_sign(uint64_t bits, unsigned width) {
    return width >= 64 ? (int64_t)bits : (int64_t)(bits << (64 - width)) >> (64 - width);
}
