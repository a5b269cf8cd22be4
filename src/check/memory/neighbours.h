// Overruns from one __device__ variable into the next. Both are valid memory, so the check has to
// know which one an address was made from. Code finds a variable by adding a constant to its own
// address, and this follows that sum through the registers to the accesses:
//
//     s_getpc_b64 s[4:5];  s_add_u32 s4, s4, table          s4 leads into `table`
//     v_add_co_u32 v2, vcc, s4, v0                          so does v2
//     global_store_dword v[2:3], v1, off                    it must stay within `table`
//
// A compiler may fold an index into the constant, so that `next[i - 64]` seems to be `table[i]`.
// An access in another variable is therefore wrong only if its instruction has been in this one
// too, or if its line names this one alone.
#pragma once

#include "check/findings.h"

typedef struct {
    uint64_t start, end;
    bool is_at_start; // The constant leads to its first byte.
} wj_bounds;

// Reads a kernel, and the functions that it calls by name. Says whether any access has bounds.
bool wj_find_bounds(const wj_kernel_code *kernel, uint64_t entry);
// Those of an instruction that has been read, or NULL.
const wj_bounds *wj_bounds_of(uint64_t identity, uint64_t pc);

void wj_note_inside(uint64_t identity, uint64_t pc);
bool wj_has_been_inside(uint64_t identity, uint64_t pc);

// Some lanes of an access lie outside its bounds. For each side, the address is the low half of the
// first lane's.
typedef struct {
    uint64_t outside, inside;
    uint32_t outside_address, inside_address;
    uint32_t start; // Likewise of the variable.
} wj_straying;

void wj_check_straying(wj_side side, const wj_straying *lanes, unsigned bytes);
