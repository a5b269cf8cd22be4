#include "backend/cpu/engine/bounds.h"

#include "backend/cpu/engine/sides.h"
#include "check/init/definedness.h"
#include "check/memory/blocks.h"

#include <inttypes.h>

// Further on, runtimes keep other things that kernels read.
enum { BEHIND_ARGUMENTS = 1024 };
enum { FAR_PAST_LDS = 1 << 20 };

static uint64_t end_of_arguments(const wj_kernel *kernel) {
    return kernel->launch.arguments + wj_readable_argument_bytes(kernel);
}

static bool is_behind_arguments(const wj_kernel *kernel, uint64_t address) {
    if (!kernel->setup.argument_bytes || address - end_of_arguments(kernel) >= BEHIND_ARGUMENTS)
        return false;
    wj_stretch stretch = wj_stretch_at(kernel->launch.arguments);
    return stretch.is_allocation && address < stretch.end;
}

static bool find_allowed(const wj_kernel *kernel, uint64_t address, wj_region *region) {
    wj_address_map *memory = kernel->info.code.memory;
    if (!wj_address_map_find(memory, address, region) ||
        !wj_narrow_to_allocation(memory, address, region))
        return false;
    uint64_t end = end_of_arguments(kernel);
    if (end - region->base >= region->size)
        return true;
    if (address < end)
        region->size = end - region->base;
    else
        wj_clip_region(region, WJ_MIN(address, end + BEHIND_ARGUMENTS), UINT64_MAX);
    return !is_behind_arguments(kernel, address);
}

// A kernel's first access to a pool's block goes to wj_trespass, which knows the instruction.
static bool find_exactly(const void *context, uint64_t address, wj_region *region) {
    const wj_kernel *kernel = context;
    return find_allowed(kernel, address, region) && wj_block_knows(kernel->launch.work, address);
}

static bool find_plainly(const void *context, uint64_t address, wj_region *region) {
    return wj_address_map_find(((const wj_kernel *)context)->info.code.memory, address, region);
}

static bool find_tagged_shadow(const void *context, uint64_t tagged, wj_region *region) {
    uint64_t address = tagged & wj_low_bits(48), tag = tagged - address;
    wj_region found = {0};
    if (tag == WJ_SHADOW_TAG)
        found = wj_shadow_at(address, true);
    else if (tag == WJ_DEFINED_TAG)
        found = wj_defined_around(((const wj_kernel *)context)->info.code.memory, address);
    if (address - found.base >= found.size)
        return false;
    *region = found;
    region->base += tag;
    return true;
}

wj_region_source wj_regions_of_kernel(const wj_kernel *kernel) {
    wj_region_source source = wj_regions_of_map(kernel->info.code.memory);
    if (!(kernel->watches & (WJ_CHECK_MEMORY | WJ_CHECK_INIT)))
        return source;
    uint64_t generation = kernel->serial << 32 | (uint32_t)wj_allocations_generation();
    return (wj_region_source){kernel->watches & WJ_CHECK_MEMORY ? find_exactly : find_plainly,
                              kernel,
                              {source.generation[0], generation},
                              kernel->watches & WJ_CHECK_INIT ? find_tagged_shadow : NULL};
}

static void report_global(const wj_wave *wave, const wj_step *step, uint64_t address, int lane) {
    const wj_kernel *kernel = wave->kernel;
    wj_side side = wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), lane);
    wj_finding finding = {
        .kind = WJ_FINDING_OUT_OF_BOUNDS, .address = address, .sides = &side, .side_count = 1};
    wj_allocation near = {0};
    if (is_behind_arguments(kernel, address))
        finding.kind = WJ_FINDING_ARGUMENT_OVERRUN;
    else if (wj_allocation_near(address, &near))
        finding.allocation = &near;
    if (address - near.base < near.size)
        finding.kind = WJ_FINDING_USE_AFTER_FREE;
    if (wj_is_repeat(&finding))
        return;
    char where[WJ_WHERE_BYTES];
    wj_say_where(finding.allocation, address, where);
    if (finding.kind == WJ_FINDING_ARGUMENT_OVERRUN)
        wj_report(&finding,
                  "%u-byte %s at offset %" PRIu64 " of the kernel's arguments, which take %u bytes",
                  step->access.bytes, side.action, address - kernel->launch.arguments,
                  kernel->setup.argument_bytes);
    else if (step->access.flags & WJ_ACCESS_FORMATTED) // The step knows only its registers' size.
        wj_report(&finding, "%s of a texel reaches address 0x%" PRIx64 ", %s", side.action, address,
                  where);
    else
        wj_report(&finding, "%u-byte %s reaches address 0x%" PRIx64 ", %s", step->access.bytes,
                  side.action, address, where);
}

bool wj_trespass(const wj_wave *wave, const wj_step *step, uint64_t address, int lane,
                 wj_region *region) {
    const wj_kernel *kernel = wave->kernel;
    if (!(kernel->watches & WJ_CHECK_MEMORY))
        return false;
    if (kernel->launch.work && !step->access.shadow && find_allowed(kernel, address, region)) {
        wj_block_introduce(kernel->launch.work, address,
                           wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), lane));
        return true;
    }
    if (!wj_address_map_find(wave->config->memory, address, region))
        return false;
    // The scalar unit loads whole dwords, even for the last byte of an allocation.
    bool rounds_up = step->arg[WJ_ARG_MASK] == WJ_ABSENT && address % 4;
    if (rounds_up)
        wj_clip_region(region, address, wj_round_up(address, 4));
    else if (!wave->quiet)
        report_global(wave, step, address, lane);
    return true;
}

uint32_t wj_overrun(const wj_wave *wave, const wj_step *step, wj_space space, uint64_t address,
                    int lane) {
    const wj_kernel *kernel = wave->kernel;
    bool in_lds = space == WJ_SPACE_LDS;
    wj_side side = wj_side_of(wave, wj_pc_of(wave, step), wj_action_of(step), lane);
    wj_finding finding = {.kind = in_lds ? WJ_FINDING_LDS_OVERRUN : WJ_FINDING_SCRATCH_OVERRUN,
                          .address = address,
                          .sides = &side,
                          .side_count = 1};
    // Such a read has an action of its own, which a suppression can go by.
    if (in_lds && wj_step_op(step) == WJ_OP_LOAD && (int32_t)address >= FAR_PAST_LDS)
        side.action = WJ_FAR_READ;
    if (kernel->watches & WJ_CHECK_MEMORY && !wave->quiet && !wj_is_repeat(&finding))
        wj_report(&finding, "%u-byte %s reaches offset %" PRId32 " of %s, which has %u bytes",
                  step->access.bytes, side.action, (int32_t)address,
                  in_lds ? "the workgroup's LDS" : "the work-item's private memory",
                  in_lds ? wave->lds_bytes : wave->private_bytes);
    return in_lds ? kernel->info.lds_bytes : kernel->setup.private_bytes;
}
