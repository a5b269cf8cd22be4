// Finds a kernel's blocks, edges and loops. It needs to be told where indirect jumps go.
//
// The lifter's blocks run on to the next branch, so they overlap where a branch enters one. Here
// each is cut short at the next place that anything jumps to:
//
//     0x00 .. branch to 0x18                 0x00 .. branch to 0x18
//     0x10 .. 0x18 .. end             ->     0x10 .. jump to 0x18
//     0x18 .. end                            0x18 .. end
#pragma once

#include "ir/kernel/kernel.h"

typedef struct {
    wj_jump *list;
    unsigned count;
    bool has_untraced_call; // Its address is not seen to be made from the program counter.
} wj_jumps;

typedef struct {
    unsigned blocks, bytes;
} wj_kernel_size;

// The entry is at offset 0. Says false if the kernel is too large. It is to be freed either way.
bool wj_find_control_flow(wj_kernel_ir *kernel, wj_program program, uint32_t mode, wj_jumps jumps,
                          wj_kernel_size most);
