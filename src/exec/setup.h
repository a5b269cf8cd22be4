// What a kernel's descriptor and a launch together say of how its waves start, on any back end.
#pragma once

#include "exec/backend.h"
#include "exec/descriptor.h"
#include "util/util.h"

// Every wave is told that its scratch starts at this GPU address, just above those of a process.
#define WJ_SCRATCH_ADDRESS (UINT64_C(1) << 47)

enum { WJ_NO_REGISTER = UINT8_MAX, WJ_ID_BITS = 10, WJ_GRID_YZ_VALID = 1 << 30 };

typedef struct {
    uint64_t entry;
    uint32_t mode;
    uint32_t argument_bytes;
    uint32_t fixed_lds_bytes; // That every launch of the kernel has at least.
    uint32_t private_bytes;
    uint32_t system_enables; // The descriptor's second resource word.
    uint32_t register_allocation;
    uint32_t dispatch_bits; // What all waves have in RDNA4's TTMP8.
    uint32_t user_scalars[WJ_MAX_USER_SCALARS];
    // The first of the user registers that hold each, or WJ_NO_REGISTER.
    uint8_t scratch_buffer_register, packet_register, arguments_register;
    uint8_t workgroup_id_registers[3]; // A spare one takes an id that is not wanted.
    uint8_t after_ids;
    bool has_workgroup_info; // In the register after the ids.
    unsigned id_axes;        // How many of the work-item's x, y and z it is given.
    unsigned id_rows;
} wj_setup;

// These return a static string if the launch or its descriptor is not valid, and otherwise NULL.
const char *wj_measure_launch(const wj_backend_config *config, const wj_launch *launch,
                              wj_kernel_needs *needs);
// It leaves the version of `info`'s code as 0.
const char *wj_set_up_launch(const wj_backend_config *config, const wj_launch *launch,
                             wj_setup *setup, wj_kernel_info *info);

// Some bits of a compute unit's number within its chiplet, and where HW_ID has them.
typedef struct {
    uint8_t first, count, at;
} wj_unit_field;

enum { WJ_UNIT_FIELDS = 3 };

// RDNA's register is HW_ID1, in which a pair of units counts as one.
static const wj_unit_field wj_unit_fields[2][WJ_UNIT_FIELDS] = {
    {{0, 4, 8}, {4, 3, 13}}, {{1, 2, 10}, {3, 1, 16}, {4, 3, 18}}};

static inline uint32_t wj_hardware_id(const wj_target_facts *facts, uint32_t unit) {
    uint32_t ids[2] = {0};
#pragma GCC unroll 8 // It runs for each workgroup, and the table then folds away.
    for (unsigned i = 0; i < 2 * WJ_UNIT_FIELDS; i++) {
        wj_unit_field field = wj_unit_fields[i % 2][i / 2];
        ids[i % 2] |= wj_field(unit, field.first, field.count) << field.at;
    }
    return facts->workgroup_processors ? ids[1] : ids[0];
}

// LDS_ALLOC.
static inline uint32_t wj_lds_allocation(const wj_kernel_info *info) {
    return info->lds_bytes / wj_facts[info->code.target].lds_alloc_unit << 12;
}
