// What the engine asks the compiler for, and how it calls the result.
#pragma once

#include "exec/host.h"
#include "exec/twins.h"
#include "ir/passes/specialise/specialise.h"

typedef enum {
    WJ_OUTCOME_DONE,    // The value is that of the last block's exit.
    WJ_OUTCOME_PARTED,  // Each wave has that value, in its `exit_value`.
    WJ_OUTCOME_FAULTED, // A wave has the fault.
    WJ_OUTCOME_MISSED,  // A guard failed. The waves stand at the start of the unit.
    WJ_OUTCOME_LOST, // Plus n: like a miss, because the address in the value lies outside site n.
} wj_outcome_status;

// The waves of a workgroup that are at one place, and so run together.
typedef struct wj_cohort {
    wj_wave *const *waves; // In the order of their numbers.
    uint32_t count;
    uint32_t guarded; // In a unit for any cohort, which of them failed a guard.
    wj_region *sites; // The region cache's, of which a unit has one for each global TRANSLATE.
    uint32_t serial_instructions; // Of those that ran, how many did so a lane at a time.
    uint32_t distinct;            // How many of the first have to run a phase of twins.
} wj_cohort;

typedef struct {
    uint64_t value;
    uint64_t status;
} wj_outcome;

enum { WJ_DEMAND_BITS = 14 };

// Where one copy of a unit has been put to use.
typedef struct {
    uint64_t pc;
    _Atomic unsigned *demand; // Quick code adds the instructions that it runs, less so many bits.
    wj_twin_helper *compare_twins, *copy_to_twins;
    uint32_t first_site;
} wj_unit_place;

// The code takes the instructions that it runs, in all the waves, off the first one's budget. A
// loop stops when none is left.
typedef wj_outcome (*wj_unit_code)(wj_wave *first, const wj_unit_place *place, wj_cohort *cohort);

// Holds no address, so equal code in any process gives equal bytes. The caller frees them.
void *wj_request_encode(const wj_unit *unit, wj_simd simd, size_t *size);

// Returns false if the bytes are malformed. The unit is to be freed either way.
bool wj_request_decode(const void *bytes, size_t size, wj_unit *unit, wj_simd *simd,
                       bool *has_vnni);
