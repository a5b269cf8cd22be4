// A kernel launch, and the ways in which it can go wrong, wherever it runs.
#pragma once

#include "exec/kernel_code.h"

#include <stdbool.h>
#include <stdint.h>

// What a PM4 queue sets itself, in the place of a kernel descriptor.
typedef struct {
    uint32_t resources1, resources2, resources3;
    bool is_wave32;
    uint32_t user_data[16];
} wj_launch_registers;

typedef struct {
    uint64_t descriptor; // GPU addresses.
    uint64_t arguments;
    uint64_t packet;
    uint64_t queue;
    uint64_t dispatch_id;
    uint32_t grid[3]; // In work-items; the last workgroup of a dimension may be partial.
    uint32_t workgroup[3];
    uint32_t lds_bytes;
    uint32_t private_bytes; // Per work-item. A back end supplies scratch itself.
    struct wj_work *work;   // For the checks, or NULL: see check/streams/past.h.
    // Or NULL. With them, `descriptor` is the address of the code. They last until it is prepared.
    const wj_launch_registers *registers;
} wj_launch;

// What a kernel's descriptor asks of the GPU.
typedef struct {
    uint32_t lanes;
    uint32_t vgprs, sgprs;
    uint32_t lds_bytes, private_bytes; // The fixed parts. A launch may add to them.
    uint32_t lds_granule;
    uint32_t waves_per_simd; // That its registers leave room for.
    uint32_t units;          // The compute units that a workgroup may spread over.
} wj_kernel_needs;

typedef struct {
    uint32_t vgprs;
    uint32_t plain_vgprs, agprs; // How far the names of each kind reach.
    uint32_t sgprs;
    uint32_t lds_bytes;
    bool spans_units; // A workgroup's waves may run on several compute units.
    uint32_t waves;   // In a whole workgroup.
    uint32_t workgroups[3];
    wj_kernel_code code;
} wj_kernel_info;

typedef enum {
    WJ_FAULT_UNMAPPED,
    WJ_FAULT_READ_ONLY,
    WJ_FAULT_APERTURE,   // An address that is neither canonical nor in an aperture.
    WJ_FAULT_SCRATCH,    // Past the end of the work-item's private memory.
    WJ_FAULT_MISALIGNED, // An atomic on an address that is not a multiple of its size.
    WJ_FAULT_FETCH,      // The program counter points at unmapped memory.
    WJ_FAULT_REVOKED,    // The host took memory away. Only the workgroup is known.
    WJ_FAULT_HALT,
    WJ_FAULT_TRAP,
    WJ_FAULT_ILLEGAL,     // Not an instruction of this target.
    WJ_FAULT_UNSUPPORTED, // An instruction that wavejit does not emulate.
    WJ_FAULT_IMAGE,       // These three are descriptors that are invalid, or not emulated.
    WJ_FAULT_IMAGE_FORMAT,
    WJ_FAULT_SAMPLER,
} wj_fault_kind;

typedef struct {
    wj_fault_kind kind;
    uint64_t pc;
    uint64_t address; // For memory faults.
    bool write;
    uint32_t workgroup[3];
    uint32_t wave;
    int lane;                               // -1 for a scalar instruction.
    char instruction[160];                  // Disassembled.
    wj_calls calls;                         // Under a check, or if it has variables.
    const struct wj_lane_record *variables; // Or NULL. It is never freed.
} wj_fault;

// For caches by kernel. Descriptors are 64 bytes apart within a code object, and code objects are
// pages apart.
static inline uint8_t wj_descriptor_hash(uint64_t descriptor) {
    return (uint8_t)(descriptor >> 6 ^ descriptor >> 14);
}
