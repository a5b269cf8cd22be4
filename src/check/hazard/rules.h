// The pairs of instructions that hardware does not keep apart by itself.
#pragma once

#include "check/hazard/classes.h"

// An instruction of one of the classes `is` and none of `is_not`, and some of its registers.
typedef struct {
    uint64_t is;
    uint8_t roles;
    uint64_t is_not;
} wj_party;

typedef enum {
    WJ_ANY_PAIR,
    WJ_OTHER_REGISTERS, // They overlap, but are not the very same.
    WJ_SAME_OPCODE,
    WJ_OTHER_OPCODE,
} wj_pairing;

typedef struct {
    wj_target_set targets;
    wj_party first, second;
    // The two must share a register in this range, unless it is empty.
    uint16_t first_register, past_registers;
    int8_t wait_states; // 0 if no number of them will do.
    bool adds_passes;   // Those of the first.
    wj_pairing pairing;
    uint64_t ended_by; // Classes, of which one instruction in between is enough.
    uint64_t ended_by_two;
    uint64_t counted;   // If not 0, only these count as wait states.
    const char *remedy; // If it is not s_nop.
} wj_rule;

// One with no targets ends them.
extern const wj_rule wj_rules[];
