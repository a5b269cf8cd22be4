// What holds of each dword of a kernel in all lanes, whatever EXEC is, and where it comes from. It
// needs the kernel in SSA form, and the traits of the registers that waves start with.
//
// lattice.h describes the lanes of full waves exactly, for code that runs them side by side. This
// is for a back end whose lanes are threads, and which wants to leave out checks:
//
//     v0 = the work-item's id     at most 255
//     v1 = v0 << 2                at most 1020, a multiple of 4      a ds_read needs no check
//     s[2:3] = the argument at 8  s3 has that as its origin
//     v[2:3] = s[2:3] + v1        so has v3                          it probably points there too
//
// It starts by assuming the best of each phi, and goes round the blocks until nothing gets worse.
#pragma once

#include "ir/kernel/kernel.h"

typedef enum {
    WJ_IS_REACHED = 1,
    WJ_IS_CONSTANT = 2,
    WJ_IS_MASK = 4,    // A hint: it is made of conditions, a bit for each lane.
    WJ_DIFFERS = 8,    // Between the waves of a workgroup, perhaps.
    WJ_IS_LOADED = 16, // It depends on what other waves may write, or on a clock.
    WJ_IS_DATA = 32, // It is made from a parameter or from memory, so a jump to it may go anywhere.
    WJ_IS_SPILLED = 64, // It comes from one lane of a register that has such data in some lane.
} wj_trait;

enum { WJ_MAX_ORIGINS = 64 };

// A parameter is a dword that the launch supplies, by a number above 0. A pointer's low dword has
// an even one. The members that do not apply are 0, so traits compare as bytes.
typedef struct {
    uint64_t
        origins;   // A hint: for the high dword of a pointer, a set of those that it is made from.
    uint32_t most; // The value, in a constant. A true condition has every bit.
    uint16_t parameter; // That it is a copy of.
    uint8_t zeros;      // Its low bits that are 0.
    uint8_t flags;
} wj_traits;

typedef struct {
    wj_traits registers[WJ_KERNEL_REGISTERS];
    uint16_t pc, packet, arguments; // The parameters that hold these pointers, or 0.
    uint16_t first_argument;        // The arguments are parameters too, up to so many bytes.
    uint32_t argument_bytes;
} wj_start_traits;

typedef struct {
    wj_traits *by_definition;
    wj_traits **by_block; // By the dwords of its nodes.
    // By block: WJ_DIFFERS unless all waves that have not ended run it alike, and WJ_IS_LOADED if
    // memory decides that.
    uint8_t *control;
    uint16_t origins[WJ_MAX_ORIGINS]; // The parameter of each one's low dword.
    unsigned origin_count;
    bool may_wait; // What is loaded decides when some loop ends.
} wj_kernel_traits;

wj_traits wj_constant_traits(uint32_t value);
wj_traits wj_bounded_traits(uint32_t most, unsigned flags);
wj_traits wj_parameter_traits(unsigned parameter);

wj_kernel_traits wj_find_traits(const wj_kernel_ir *kernel, const wj_start_traits *start);
void wj_kernel_traits_free(wj_kernel_traits *traits, const wj_kernel_ir *kernel);
