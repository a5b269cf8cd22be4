// Reports to the supervisor. Each is written once, and its repeats are only counted.
#pragma once

#include "check/allocations.h"
#include "exec/kernel_code.h"

enum { WJ_NOBODY = -1 };

typedef struct {
    const wj_kernel_code *kernel;
    uint64_t pc;
    const char *action;    // Such as "read".
    uint64_t workgroup;    // Counted along x, then y, then z.
    int wave, lane;        // Or WJ_NOBODY.
    const wj_calls *calls; // Or NULL.
} wj_side;

typedef struct {
    wj_finding_kind kind;
    uint64_t address;                // Or 0.
    const wj_allocation *allocation; // Or NULL for the one that holds a global `address`.
    bool is_global;
    const wj_side *sides;
    unsigned side_count;
    const char *advice; // Or NULL.
    // If the first is not NULL, it counts only if its line subscripts that variable, and not the
    // other.
    const char *if_named, *unless_named;
    // For the first side. With NULL they are taken from its wave, if the kind is of one
    // instruction.
    const wj_lane_record *variables;
    uint64_t flag_read; // Where the first side's workgroup last read an atomic or a flag, or 0.
} wj_finding;

// Counts a finding whose kind and first two instructions are known already, and says if they were.
bool wj_is_repeat(const wj_finding *finding);

__attribute__((format(printf, 2, 3))) void wj_report(const wj_finding *finding, const char *format,
                                                     ...);
