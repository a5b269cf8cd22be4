// The layouts are those of LLVM's AMDGPU usage guide, under "Kernel Descriptor" and "Initial Kernel
// Execution State".
#include "backend/cpu/launch/translations.h"

#include "backend/cpu/launch/descriptor.h"
#include "backend/cpu/launch/start.h"
#include "backend/cpu/watch/shadows.h"
#include "backend/cpu/watch/watch.h"

#include <stdlib.h>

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
static uint32_t register_allocation(const wj_kernel *kernel, const wj_descriptor *d) {
    const wj_target_facts *facts = kernel->facts;
    uint32_t bits = (kernel->info.vgprs / facts->vgpr_granule - 1) << facts->vgpr_size_at;
    if (!facts->allocates_sgprs)
        return bits;
    return bits | (facts->accum_offset ? wj_field(d->resources3, 0, 6) << 12 : 0) |
           (kernel->info.sgprs - 1) / 16 << 24;
}

// Private memory is swizzled by dword across the lanes of a wave, with the lane number added to the
// index.
static uint32_t scratch_format(const wj_target_facts *facts, unsigned lanes) {
    return !facts->unified_formats ? 0x00ea4fac : lanes == 32 ? 0x21c14fac : 0x21e14fac;
}

// Returns how many registers it filled.
static unsigned fill_user_scalars(wj_kernel *kernel, const wj_descriptor *d, unsigned lanes) {
    const wj_launch *launch = &kernel->launch;
    uint64_t format = scratch_format(kernel->facts, lanes);
    const uint64_t scratch_buffer[2] = {WJ_SCRATCH_ADDRESS | UINT64_C(1) << 63,
                                        format << 32 | UINT32_MAX};
    const uint64_t flat_scratch = WJ_SCRATCH_ADDRESS;
    const uint32_t private_bytes = (uint32_t)wj_round_up(launch->private_bytes, sizeof(uint32_t));
    const struct {
        const void *value;
        unsigned dwords;
    } by_property_bit[] = {
        {scratch_buffer, 4},     {&launch->packet, 2},      {&launch->queue, 2},
        {&launch->arguments, 2}, {&launch->dispatch_id, 2}, {&flat_scratch, 2},
        {&private_bytes, 1},
    };
    uint32_t *next = kernel->user_scalars;
    kernel->arguments_register = UINT8_MAX;
    if (launch->registers)
        memcpy(next, launch->registers->user_data, sizeof launch->registers->user_data);
    for (unsigned bit = 0; bit < WJ_COUNT(by_property_bit); bit++) {
        if (d->properties >> bit & 1) {
            if (by_property_bit[bit].value == &launch->arguments)
                kernel->arguments_register = (uint8_t)(next - kernel->user_scalars);
            memcpy(next, by_property_bit[bit].value, sizeof *next * by_property_bit[bit].dwords);
            next += by_property_bit[bit].dwords;
        }
    }
    return (unsigned)(next - kernel->user_scalars);
}

static const char *preload_arguments(wj_kernel *kernel, const wj_descriptor *d, unsigned first) {
    size_t count = wj_field(d->preload, 0, 7);
    uint64_t address = kernel->launch.arguments + sizeof(uint32_t) * wj_field(d->preload, 7, 9);
    const void *found = wj_address_map_translate(kernel->engine->config.memory, address,
                                                 sizeof(uint32_t) * count, false);
    if (!found)
        return "the arguments that it preloads are not in GPU memory";
    memcpy(kernel->user_scalars + first, found, sizeof(uint32_t) * count);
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

static void describe_code(wj_kernel *kernel, unsigned lanes) {
    const wj_engine *engine = kernel->engine;
    wj_kernel_code *code = &kernel->info.code;
    *code = (wj_kernel_code){.memory = engine->config.memory,
                             .target = engine->config.target,
                             .lanes = lanes,
                             .gpu = engine->config.gpu,
                             .descriptor = kernel->launch.descriptor,
                             .version = engine->code_version};
    memcpy(code->workgroups, kernel->info.workgroups, sizeof code->workgroups);
}

// Returns what is wrong, or NULL.
static const char *read_descriptor(const wj_engine *engine, const wj_launch *launch,
                                   wj_descriptor *d) {
    const wj_launch_registers *given = launch->registers;
    if (given) {
        *d = (wj_descriptor){.resources1 = given->resources1,
                             .resources2 = given->resources2,
                             .resources3 = given->resources3,
                             .properties = given->is_wave32 ? WJ_PROPERTY_WAVE32 : 0};
        return launch->private_bytes && !wj_facts[engine->config.target].architected_scratch
                   ? "on this target, private memory is not supported in PM4 queues"
                   : NULL;
    }
    const void *found =
        wj_address_map_translate(engine->config.memory, launch->descriptor, sizeof *d, false);
    if (found)
        memcpy(d, found, sizeof *d);
    return found ? NULL : "its kernel descriptor is not in GPU memory";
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

const char *wj_kernel_measure(const wj_engine *engine, const wj_launch *launch,
                              wj_kernel_needs *needs) {
    wj_descriptor d;
    const char *problem = read_descriptor(engine, launch, &d);
    if (!problem)
        *needs = needs_of(engine->config.target, &d);
    return problem;
}

wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *requested, const char **problem) {
    wj_descriptor d;
    if ((*problem = read_descriptor(engine, requested, &d)) ||
        (*problem = wj_descriptor_problem(&d, requested->descriptor, engine->config.target)))
        return NULL;
    wj_launch launch = *requested;
    *problem = check_launch(&engine->config, &launch);
    if (*problem)
        return NULL;

    const wj_target_facts *facts = &wj_facts[engine->config.target];
    wj_kernel_needs needs = needs_of(engine->config.target, &d);
    unsigned lanes = needs.lanes;
    unsigned slots = (unsigned)wj_round_up(
        (uint64_t)launch.workgroup[0] * launch.workgroup[1] * launch.workgroup[2], lanes);
    unsigned id_axes = wj_field(d.resources2, 11, 2) + 1, id_rows = facts->packed_ids ? 1 : id_axes;
    wj_kernel *kernel = wj_allocate(1, sizeof *kernel + id_rows * slots * sizeof(uint32_t));
    kernel->id_axes = id_axes;
    kernel->id_rows = id_rows;
    kernel->engine = engine;
    kernel->facts = facts;
    kernel->launch = launch;
    static atomic_uint_least64_t launches;
    kernel->serial = ++launches;
    kernel->info =
        (wj_kernel_info){.vgprs = needs.vgprs,
                         .sgprs = needs.sgprs,
                         .lds_bytes = (uint32_t)wj_round_up(launch.lds_bytes, facts->lds_granule),
                         .waves = slots / lanes};
    for (unsigned i = 0; i < 3; i++)
        kernel->info.workgroups[i] =
            (uint32_t)(wj_round_up(launch.grid[i], launch.workgroup[i]) / launch.workgroup[i]);
    // Where the hardware sets FLAT_SCRATCH, a kernel has no other way to its scratch.
    if (d.resources2 & WJ_ENABLE_PRIVATE_SEGMENT ||
        (launch.private_bytes && !facts->architected_scratch))
        kernel->private_bytes = (uint32_t)wj_round_up(launch.private_bytes + PRIVATE_SLACK, 16);
    kernel->system_enables = d.resources2;
    kernel->register_allocation = register_allocation(kernel, &d);
    uint64_t entry = launch.descriptor + (uint64_t)d.entry_offset;
    unsigned filled = fill_user_scalars(kernel, &d, lanes);
    unsigned preloaded = facts->preloads ? wj_field(d.preload, 0, 7) : 0;
    if (filled + preloaded > wj_field(d.resources2, 1, 5)) {
        *problem = "its descriptor enables or preloads more registers than its USER_SGPR_COUNT";
    } else if (preloaded) {
        entry += PRELOAD_PROLOGUE_BYTES;
        *problem = preload_arguments(kernel, &d, filled);
    }
    if (*problem) {
        free(kernel);
        return NULL;
    }
    kernel->argument_bytes = d.argument_bytes;
    describe_code(kernel, lanes);
    wj_watch_launch(kernel, entry);
    kernel->code = wj_engine_code(engine, entry, kernel->watches);
    kernel->entry = wj_code_find(kernel->code,
                                 (wj_code_key){entry, initial_mode(&d, facts), (uint16_t)lanes, 0});
    if (kernel->watches & WJ_CHECK_INIT)
        kernel->rows_read_first = wj_rows_read_first(kernel);
    wj_plan_start(kernel);
    if (wj_stats_enabled)
        kernel->stats = wj_stats_count_launch(&engine->config, launch.descriptor);
    return kernel;
}

const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel) {
    return &kernel->info;
}

void wj_kernel_release(wj_kernel *kernel) {
    if (kernel->ordered)
        wj_order_end(kernel->ordered);
    wj_code_release(kernel->code);
    free(kernel);
}
