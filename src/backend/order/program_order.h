// Which of two places in a kernel comes first, for waves whose paths have parted.
//
// Addresses will not do. A compiler often puts the block where paths join above the branch, or
// moves a rare block past the end, and the waves that skipped it would then run on alone:
//
//     0x10  join:  ...; branch out if done            position 3
//     0x20  head:  branch to join if EXEC is empty    position 1
//     0x30         store; jump to join                position 2
//
// So each instruction has a position. A block comes after those that lead to it, other than round a
// loop, and after the whole of any loop that it is an exit of. Otherwise the lower address comes
// first. A function comes before the kernel, whose waves it keeps waiting. One that is only called
// through a pointer keeps the order of its addresses.
#pragma once

#include "exec/kernel_code.h"

typedef struct wj_program_order wj_program_order;

// The addresses from `floor` up to `limit`, or such positions.
typedef struct {
    uint64_t floor, limit;
} wj_interval;

#define WJ_EVERYWHERE ((wj_interval){0, UINT64_MAX})

static inline bool wj_interval_has(wj_interval interval, uint64_t pc) {
    return pc >= interval.floor && pc < interval.limit;
}

// `free` frees it.
wj_program_order *wj_find_program_order(const wj_kernel_code *kernel, uint64_t entry);

uint64_t wj_position_of(const wj_program_order *order, uint64_t pc);

// The least interval of positions that has those of some addresses.
wj_interval wj_positions_of(const wj_program_order *order, wj_interval addresses);

// The addresses around `pc` that all come before a later position.
wj_interval wj_interval_before(const wj_program_order *order, uint64_t pc, uint64_t position);
