// The layouts are those of LLVM's AMDGPU usage guide, under "Kernel Descriptor" and "Initial Kernel
// Execution State".
#include "exec/setup.h"

#include "ir/ir.h"

#include <string.h>

enum {
    // Firmware that preloads arguments skips the code that would load them.
    PRELOAD_PROLOGUE_BYTES = 256,
    // On hardware a small overrun of private memory lands in another wave's, and often goes unseen.
    PRIVATE_SLACK = 4096,
    MAX_PRIVATE_BYTES = 2 << 20,
    MAX_WORKGROUP_SIZE = 1024,
};

// A target without DX10_CLAMP and IEEE uses their bits of the descriptor for other things.
static uint32_t initial_mode(const wj_descriptor *d, const wj_target_facts *facts) {
    uint32_t mode = wj_field(d->resources1, 12, 8) | wj_field(d->resources1, 26, 1) << 23;
    if (!facts->ieee_mode)
        return mode;
    return mode | wj_field(d->resources1, 21, 1) << 8 | wj_field(d->resources1, 23, 1) << 9;
}

// GPR_ALLOC, as Linux's trap handlers read it.
static uint32_t register_allocation(const wj_kernel_info *info, const wj_descriptor *d) {
    const wj_target_facts *facts = &wj_facts[info->code.target];
    uint32_t bits = (info->vgprs / facts->vgpr_granule - 1) << facts->vgpr_size_at;
    if (!facts->allocates_sgprs)
        return bits;
    return bits | (facts->accum_offset ? wj_field(d->resources3, 0, 6) << 12 : 0) |
           (info->sgprs - 1) / 16 << 24;
}

// Private memory is swizzled by dword across the lanes of a wave, with the lane number added to the
// index.
static uint32_t scratch_format(const wj_target_facts *facts, unsigned lanes) {
    return !facts->unified_formats ? 0x00ea4fac : lanes == 32 ? 0x21c14fac : 0x21e14fac;
}

// Returns how many registers it filled.
static unsigned fill_user_scalars(wj_setup *setup, const wj_launch *launch, const wj_descriptor *d,
                                  const wj_kernel_code *code) {
    uint64_t format = scratch_format(&wj_facts[code->target], code->lanes);
    const uint64_t scratch_buffer[2] = {WJ_SCRATCH_ADDRESS | UINT64_C(1) << 63,
                                        format << 32 | UINT32_MAX};
    const uint64_t flat_scratch = WJ_SCRATCH_ADDRESS;
    const uint32_t private_bytes = (uint32_t)wj_round_up(launch->private_bytes, sizeof(uint32_t));
    const struct {
        const void *value;
        unsigned dwords;
        uint8_t *place;
    } by_property_bit[] = {
        {scratch_buffer, 4, &setup->scratch_buffer_register},
        {&launch->packet, 2, &setup->packet_register},
        {&launch->queue, 2, NULL},
        {&launch->arguments, 2, &setup->arguments_register},
        {&launch->dispatch_id, 2, NULL},
        {&flat_scratch, 2, NULL},
        {&private_bytes, 1, NULL},
    };
    uint32_t *next = setup->user_scalars;
    setup->scratch_buffer_register = setup->packet_register = setup->arguments_register =
        WJ_NO_REGISTER;
    if (launch->registers)
        memcpy(next, launch->registers->user_data, sizeof launch->registers->user_data);
    for (unsigned bit = 0; bit < WJ_COUNT(by_property_bit); bit++) {
        if (d->properties >> bit & 1) {
            if (by_property_bit[bit].place)
                *by_property_bit[bit].place = (uint8_t)(next - setup->user_scalars);
            memcpy(next, by_property_bit[bit].value, sizeof *next * by_property_bit[bit].dwords);
            next += by_property_bit[bit].dwords;
        }
    }
    return (unsigned)(next - setup->user_scalars);
}

static const char *preload_arguments(wj_setup *setup, wj_address_map *memory,
                                     const wj_launch *launch, const wj_descriptor *d,
                                     unsigned first) {
    size_t count = wj_field(d->preload, 0, 7);
    uint64_t address = launch->arguments + sizeof(uint32_t) * wj_field(d->preload, 7, 9);
    const void *found = wj_address_map_translate(memory, address, sizeof(uint32_t) * count, false);
    if (!found)
        return "the arguments that it preloads are not in GPU memory";
    memcpy(setup->user_scalars + first, found, sizeof(uint32_t) * count);
    return NULL;
}

static const char *check_launch(const wj_backend_config *config, const wj_launch *launch) {
    uint64_t work_items = 1;
    for (unsigned i = 0; i < 3; i++)
        work_items *= WJ_MIN(launch->workgroup[i], MAX_WORKGROUP_SIZE + 1);
    if (work_items == 0 || work_items > MAX_WORKGROUP_SIZE)
        return "a workgroup must have between 1 and 1024 work-items";
    if (launch->lds_bytes > config->lds_bytes)
        return "it needs more LDS than the GPU has";
    if (launch->private_bytes > MAX_PRIVATE_BYTES)
        return "it needs more than 2 MiB of private memory for each work-item";
    return NULL;
}

// Returns what is wrong, or NULL.
static const char *read_descriptor(const wj_backend_config *config, const wj_launch *launch,
                                   wj_descriptor *d) {
    const wj_launch_registers *given = launch->registers;
    if (given) {
        *d = (wj_descriptor){.resources1 = given->resources1,
                             .resources2 = given->resources2,
                             .resources3 = given->resources3,
                             .properties = given->is_wave32 ? WJ_PROPERTY_WAVE32 : 0};
        return launch->private_bytes && !wj_facts[config->target].architected_scratch
                   ? "on this target, private memory is not supported in PM4 queues"
                   : NULL;
    }
    wj_region region;
    if (!wj_address_map_find(config->memory, launch->descriptor, &region) ||
        region.size - (launch->descriptor - region.base) < sizeof *d)
        return "its kernel descriptor is not in GPU memory";
    memcpy(d, region.host + (launch->descriptor - region.base), sizeof *d);
    return NULL;
}

// The register files are those of LLVM's back end.
static wj_kernel_needs needs_of(wj_target target, const wj_descriptor *d) {
    enum { SGPRS_IN_SIMD = 800, SGPR_ALLOCATION = 16, WGP_MODE = 1 << 29 };
    const wj_target_facts *facts = &wj_facts[target];
    unsigned lanes = facts->wave32 && d->properties & WJ_PROPERTY_WAVE32 ? 32 : 64;
    unsigned wide_vgprs = (wj_field(d->resources1, 0, 6) + 1) * facts->vgpr_granule;
    unsigned sgprs = facts->allocates_sgprs ? (wj_field(d->resources1, 6, 4) + 1) * 8 : 128;
    bool spans_pair = facts->workgroup_processors && d->resources1 & WGP_MODE;
    wj_kernel_needs needs = {.lanes = lanes,
                             .vgprs = wide_vgprs * (64 / lanes),
                             .sgprs = sgprs,
                             .lds_bytes = d->lds_bytes,
                             .private_bytes = d->private_bytes,
                             .lds_granule = facts->lds_granule,
                             .waves_per_simd = facts->vgprs_in_simd /
                                               wj_round_up(wide_vgprs, facts->vgpr_allocation),
                             .units = spans_pair ? 2 : 1};
    if (facts->allocates_sgprs)
        needs.waves_per_simd =
            WJ_MIN(needs.waves_per_simd, SGPRS_IN_SIMD / wj_round_up(needs.sgprs, SGPR_ALLOCATION));
    return needs;
}

const char *wj_measure_launch(const wj_backend_config *config, const wj_launch *launch,
                              wj_kernel_needs *needs) {
    wj_descriptor d;
    const char *problem = read_descriptor(config, launch, &d);
    if (!problem)
        *needs = needs_of(config->target, &d);
    return problem;
}

static wj_kernel_info describe(const wj_backend_config *config, const wj_launch *launch,
                               const wj_descriptor *d) {
    wj_kernel_needs needs = needs_of(config->target, d);
    enum { ACCUM_OFFSET_UNIT = 4, TG_SPLIT = 1 << 16 };
    const uint32_t *size = launch->workgroup;
    wj_kernel_info info = {.vgprs = needs.vgprs,
                           .sgprs = needs.sgprs,
                           .lds_bytes = (uint32_t)wj_round_up(launch->lds_bytes, needs.lds_granule),
                           .waves = (size[0] * size[1] * size[2] - 1) / needs.lanes + 1,
                           .code = {.memory = config->memory,
                                    .target = config->target,
                                    .lanes = needs.lanes,
                                    .gpu = config->gpu,
                                    .descriptor = launch->descriptor}};
    const wj_target_facts *facts = &wj_facts[config->target];
    unsigned first_agpr = (wj_field(d->resources3, 0, 6) + 1) * ACCUM_OFFSET_UNIT;
    info.plain_vgprs = facts->accum_offset ? WJ_MIN(first_agpr, info.vgprs) : info.vgprs;
    info.agprs = facts->accum_offset ? info.vgprs - info.plain_vgprs : info.vgprs;
    info.spans_units = needs.units > 1 || (facts->accum_offset && d->resources3 & TG_SPLIT);
    for (unsigned i = 0; i < 3; i++)
        info.code.workgroups[i] = info.workgroups[i] =
            (uint32_t)(wj_round_up(launch->grid[i], size[i]) / size[i]);
    return info;
}

// The packet's place in its AQL queue, whose hsa_queue_t says where the ring begins.
static uint32_t packet_index(wj_address_map *memory, const wj_launch *launch) {
    enum { PACKET_BYTES = 64, RING_ADDRESS_AT = 8 };
    uint64_t ring;
    const void *found =
        wj_address_map_translate(memory, launch->queue + RING_ADDRESS_AT, sizeof ring, false);
    if (!found || !launch->packet)
        return 0;
    memcpy(&ring, found, sizeof ring);
    return wj_field((uint32_t)((launch->packet - ring) / PACKET_BYTES), 0, 25);
}

static void place_ids(wj_setup *setup, const wj_backend_config *config, const wj_launch *launch) {
    const wj_target_facts *facts = &wj_facts[config->target];
    unsigned enables = setup->system_enables, next = wj_field(enables, 1, 5);
    setup->id_axes = wj_field(enables, 11, 2) + 1;
    setup->id_rows = facts->packed_ids ? 1 : setup->id_axes;
    setup->has_workgroup_info = enables & WJ_ENABLE_WORKGROUP_INFO;
    if (facts->ids_in_ttmps)
        setup->dispatch_bits =
            packet_index(config->memory, launch) |
            (enables & (WJ_ENABLE_WORKGROUP_Y | WJ_ENABLE_WORKGROUP_Z) ? WJ_GRID_YZ_VALID : 0);
    for (unsigned i = 0; i < 3; i++) {
        bool wanted = enables & WJ_ENABLE_WORKGROUP_X << i && !facts->ids_in_ttmps;
        setup->workgroup_id_registers[i] = (uint8_t)(wanted ? next++ : WJ_SREG_LOOP_STATE);
    }
    setup->after_ids = (uint8_t)next;
}

const char *wj_set_up_launch(const wj_backend_config *config, const wj_launch *launch,
                             wj_setup *setup, wj_kernel_info *info) {
    const wj_target_facts *facts = &wj_facts[config->target];
    wj_descriptor d;
    const char *problem;
    if ((problem = read_descriptor(config, launch, &d)) ||
        (problem = wj_descriptor_problem(&d, launch->descriptor, config->target)) ||
        (problem = check_launch(config, launch)))
        return problem;
    *info = describe(config, launch, &d);
    *setup = (wj_setup){.entry = launch->descriptor + (uint64_t)d.entry_offset,
                        .mode = initial_mode(&d, facts),
                        .argument_bytes = d.argument_bytes,
                        .fixed_lds_bytes = WJ_MIN(d.lds_bytes, info->lds_bytes),
                        .system_enables = d.resources2,
                        .register_allocation = register_allocation(info, &d)};
    info->code.entry = setup->entry;
    // Where the hardware sets FLAT_SCRATCH, a kernel has no other way to its scratch.
    if (d.resources2 & WJ_ENABLE_PRIVATE_SEGMENT ||
        (launch->private_bytes && !facts->architected_scratch))
        setup->private_bytes = (uint32_t)wj_round_up(launch->private_bytes + PRIVATE_SLACK, 16);
    place_ids(setup, config, launch);
    unsigned filled = fill_user_scalars(setup, launch, &d, &info->code);
    info->code.scales_stack = setup->scratch_buffer_register != WJ_NO_REGISTER;
    unsigned preloaded = facts->preloads ? wj_field(d.preload, 0, 7) : 0;
    if (filled + preloaded > wj_field(d.resources2, 1, 5))
        return "its descriptor enables or preloads more registers than its USER_SGPR_COUNT";
    if (!preloaded)
        return NULL;
    setup->entry += PRELOAD_PROLOGUE_BYTES;
    return preload_arguments(setup, config->memory, launch, &d, filled);
}
