// The layouts are those of LLVM's AMDGPU usage guide, under "Kernel Descriptor" and "Initial Kernel
// Execution State".
#include "engine/kernel.h"

#include <stdlib.h>

typedef struct {
    uint32_t lds_bytes;
    uint32_t private_bytes;
    uint32_t argument_bytes;
    uint32_t reserved;
    int64_t entry_offset;
    uint32_t reserved_more[5];
    uint32_t resources3;
    uint32_t resources1;
    uint32_t resources2;
    uint16_t properties;
    uint16_t preload;
    uint32_t reserved_last;
} descriptor;
_Static_assert(sizeof(descriptor) == 64, "the size that code objects give it");

enum { // In the second resource word.
    WANTS_SCRATCH_OFFSET = 1 << 0,
    WANTS_WORKGROUP_X = 1 << 7,
    WANTS_WORKGROUP_INFO = 1 << 10,
};

enum {
    LDS_GRANULE = 512,
    // On hardware a small overrun of private memory lands in another wave's, and often goes unseen.
    PRIVATE_SLACK = 4096,
    MAX_PRIVATE_BYTES = 1 << 20,
};

static uint32_t initial_mode(const descriptor *d) {
    return wj_field(d->resources1, 12, 8) | wj_field(d->resources1, 21, 1) << 8 |
           wj_field(d->resources1, 23, 1) << 9 | wj_field(d->resources1, 26, 1) << 23;
}

static void fill_user_scalars(wj_kernel *kernel, const descriptor *d) {
    const wj_launch *launch = &kernel->launch;
    // Swizzled by dword across the lanes of a wave, with the lane number added to the index.
    const uint64_t scratch_buffer[2] = {WJ_SCRATCH_ADDRESS | UINT64_C(1) << 63,
                                        UINT64_C(0x00ea4fac) << 32 | UINT32_MAX};
    const uint64_t flat_scratch = WJ_SCRATCH_ADDRESS;
    const struct {
        const void *value;
        unsigned dwords;
    } by_property_bit[] = {
        {scratch_buffer, 4},         {&launch->packet, 2},      {&launch->queue, 2},
        {&launch->arguments, 2},     {&launch->dispatch_id, 2}, {&flat_scratch, 2},
        {&launch->private_bytes, 1},
    };
    uint32_t *next = kernel->user_scalars;
    for (unsigned bit = 0; bit < WJ_COUNT(by_property_bit); bit++) {
        if (d->properties >> bit & 1) {
            memcpy(next, by_property_bit[bit].value, sizeof *next * by_property_bit[bit].dwords);
            next += by_property_bit[bit].dwords;
        }
    }
}

// Writes the packed ids of `count` work-items from `first`, in a workgroup of `size`.
static void number_work_items(uint32_t *ids, const uint32_t size[3], unsigned first,
                              unsigned count) {
    uint32_t x = first % size[0], y = first / size[0] % size[1], z = first / size[0] / size[1];
    for (unsigned i = 0; i < count; i++) {
        ids[i] = x | y << 10 | z << 20;
        if (++x < size[0])
            continue;
        x = 0;
        if (++y == size[1]) {
            y = 0;
            z++;
        }
    }
}

static const char *check_launch(const wj_engine_config *config, const wj_launch *launch) {
    uint64_t work_items = 1;
    for (unsigned i = 0; i < 3; i++)
        work_items *= WJ_MIN(launch->workgroup[i], WJ_MAX_WORKGROUP_SIZE + 1);
    if (work_items == 0 || work_items > WJ_MAX_WORKGROUP_SIZE)
        return "a workgroup must have between 1 and 1024 work-items";
    if (launch->lds_bytes > config->lds_bytes)
        return "it needs more LDS than the GPU has";
    if (launch->private_bytes > MAX_PRIVATE_BYTES)
        return "it needs more than 1 MiB of private memory for each work-item";
    return NULL;
}

wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *requested, const char **problem) {
    descriptor d;
    const void *found =
        wj_address_map_translate(engine->config.memory, requested->descriptor, sizeof d, false);
    *problem = "its kernel descriptor is not in GPU memory";
    if (!found)
        return NULL;
    memcpy(&d, found, sizeof d);
    wj_launch launch = *requested;
    launch.lds_bytes = WJ_MAX(launch.lds_bytes, d.lds_bytes);
    launch.private_bytes = WJ_MAX(launch.private_bytes, d.private_bytes);
    *problem = check_launch(&engine->config, &launch);
    if (*problem)
        return NULL;

    const unsigned lanes = WJ_MAX_LANES;
    unsigned slots = (unsigned)wj_round_up(
        (uint64_t)launch.workgroup[0] * launch.workgroup[1] * launch.workgroup[2], lanes);
    wj_kernel *kernel = wj_allocate(1, sizeof *kernel + slots * sizeof(uint32_t));
    kernel->engine = engine;
    kernel->launch = launch;
    kernel->info =
        (wj_kernel_info){.vgprs = (wj_field(d.resources1, 0, 6) + 1) * 8,
                         .sgprs = (wj_field(d.resources1, 6, 4) + 1) * 8,
                         .lds_bytes = (uint32_t)wj_round_up(launch.lds_bytes, LDS_GRANULE),
                         .waves = slots / lanes};
    for (unsigned i = 0; i < 3; i++)
        kernel->info.workgroups[i] =
            (uint32_t)(wj_round_up(launch.grid[i], launch.workgroup[i]) / launch.workgroup[i]);
    if (launch.private_bytes || d.resources2 & WANTS_SCRATCH_OFFSET)
        kernel->private_bytes = (uint32_t)wj_round_up(launch.private_bytes + PRIVATE_SLACK, 16);
    kernel->system_enables = d.resources2;
    fill_user_scalars(kernel, &d);
    number_work_items(kernel->work_item_ids, launch.workgroup, 0, slots);
    kernel->code = wj_engine_code(engine);
    kernel->entry =
        wj_code_find(kernel->code, (wj_code_key){launch.descriptor + (uint64_t)d.entry_offset,
                                                 initial_mode(&d), lanes});
    if (wj_stats_enabled)
        kernel->stats = wj_stats_count_launch(&engine->config, kernel->entry->key.pc);
    return kernel;
}

const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel) {
    return &kernel->info;
}

void wj_kernel_release(wj_kernel *kernel) {
    wj_code_release(kernel->code);
    free(kernel);
}

wj_placement wj_place_workgroup(const wj_kernel *kernel, uint64_t index) {
    wj_placement place = {.work_items = 1,
                          .compute_unit =
                              (uint32_t)index % WJ_MAX(kernel->engine->config.compute_units, 1)};
    for (unsigned i = 0; i < 3; i++) {
        uint32_t count = kernel->info.workgroups[i], whole = kernel->launch.workgroup[i];
        place.id[i] = (uint32_t)(index < count ? index : index % count);
        index = index < count ? 0 : index / count;
        place.size[i] = WJ_MIN(whole, kernel->launch.grid[i] - place.id[i] * whole);
        place.work_items *= place.size[i];
        place.partial |= place.size[i] != whole;
    }
    place.waves =
        place.partial ? (place.work_items - 1) / kernel->entry->key.lanes + 1 : kernel->info.waves;
    return place;
}

static void set_pair(uint32_t *scalars, uint64_t value) {
    memcpy(scalars, &value, sizeof value);
}

void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index) {
    uint32_t *scalars = wave->scalars, enables = kernel->system_enables;
    memcpy(scalars, kernel->user_scalars, sizeof kernel->user_scalars);
    uint32_t *next = scalars + wj_field(enables, 1, 5);
    for (unsigned i = 0; i < 3; i++)
        if (enables & WANTS_WORKGROUP_X << i)
            *next++ = place->id[i];
    if (enables & WANTS_WORKGROUP_INFO)
        *next++ = (uint32_t)(index == 0) << 31 | place->waves;
    *next = 0; // The wave's offset in scratch.

    unsigned first = index * wave->lanes;
    set_pair(scalars + WJ_SREG_EXEC, wj_low_bits(place->work_items - first) & wave->all_lanes);
    set_pair(scalars + WJ_SREG_LDS_APERTURE, wave->config->lds_aperture);
    set_pair(scalars + WJ_SREG_SCRATCH_APERTURE, wave->config->scratch_aperture);
    scalars[WJ_SREG_MODE] = kernel->entry->key.mode;
    scalars[WJ_SREG_TRAP_STATUS] = 0;
    scalars[WJ_SREG_HW_ID] = index / 4 | index % 4 << 4 | place->compute_unit % 16 << 8 |
                             place->compute_unit / 16 % 8 << 13;
    scalars[WJ_SREG_GPR_ALLOC] = (kernel->info.vgprs / 8 - 1) << 8;
    scalars[WJ_SREG_LDS_ALLOC] = kernel->info.lds_bytes / 256 << 12;

    if (place->partial)
        number_work_items(wave->vectors[0], place->size, first, wave->lanes);
    else
        memcpy(wave->vectors[0], kernel->work_item_ids + first, sizeof(uint32_t) * wave->lanes);
}
