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

enum { PROPERTY_WAVE32 = 1 << 10 };

enum {
    // Firmware that preloads arguments skips the code that would load them.
    PRELOAD_PROLOGUE_BYTES = 256,
    // On hardware a small overrun of private memory lands in another wave's, and often goes unseen.
    PRIVATE_SLACK = 4096,
    MAX_PRIVATE_BYTES = 1 << 20,
};

struct wj_start_facts {
    uint8_t vgpr_granule; // In wave64. It is twice that in wave32.
    uint16_t lds_granule;
    bool packed_ids;          // All three work-item ids are in v0.
    bool architected_scratch; // The hardware sets FLAT_SCRATCH.
    bool preloads;            // Arguments may follow the other user registers.
    bool ids_in_trap_registers;
};

static const wj_start_facts start_facts[WJ_TARGET_COUNT] = {
    [WJ_GFX908] = {4, 512, .packed_ids = false},
    [WJ_GFX90A] = {8, 512, .packed_ids = true, .preloads = true},
    [WJ_GFX942] = {8, 512, .packed_ids = true, .architected_scratch = true, .preloads = true},
    [WJ_GFX950] = {8, 1280, .packed_ids = true, .architected_scratch = true, .preloads = true},
    [WJ_GFX1030] = {4, 1024, .packed_ids = false},
    [WJ_GFX1100] = {4, 1024, .packed_ids = true, .architected_scratch = true},
    [WJ_GFX1201] = {4, 1024, .packed_ids = true, .architected_scratch = true,
                    .ids_in_trap_registers = true},
};

// gfx12 has neither DX10_CLAMP nor IEEE, and uses their bits of the descriptor for other things.
static uint32_t initial_mode(const descriptor *d, unsigned generation) {
    uint32_t mode = wj_field(d->resources1, 12, 8) | wj_field(d->resources1, 26, 1) << 23;
    if (generation >= 12)
        return mode;
    return mode | wj_field(d->resources1, 21, 1) << 8 | wj_field(d->resources1, 23, 1) << 9;
}

// Private memory is swizzled by dword across the lanes of a wave, with the lane number added to the
// index.
static uint32_t scratch_format(unsigned generation, unsigned lanes) {
    return generation == 9 ? 0x00ea4fac : lanes == 32 ? 0x21c14fac : 0x21e14fac;
}

// Returns how many registers it filled.
static unsigned fill_user_scalars(wj_kernel *kernel, const descriptor *d, unsigned lanes) {
    const wj_launch *launch = &kernel->launch;
    uint64_t format = scratch_format(wj_generation(kernel->engine->config.target), lanes);
    const uint64_t scratch_buffer[2] = {WJ_SCRATCH_ADDRESS | UINT64_C(1) << 63,
                                        format << 32 | UINT32_MAX};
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
    return (unsigned)(next - kernel->user_scalars);
}

static const char *preload_arguments(wj_kernel *kernel, const descriptor *d, unsigned first) {
    size_t count = wj_field(d->preload, 0, 7);
    uint64_t address = kernel->launch.arguments + sizeof(uint32_t) * wj_field(d->preload, 7, 9);
    if (first + count > WJ_MAX_USER_SCALARS)
        return "it preloads more arguments than there are user registers";
    const void *found = wj_address_map_translate(kernel->engine->config.memory, address,
                                                 sizeof(uint32_t) * count, false);
    if (!found)
        return "the arguments that it preloads are not in GPU memory";
    memcpy(kernel->user_scalars + first, found, sizeof(uint32_t) * count);
    return NULL;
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

    const wj_start_facts *facts = &start_facts[engine->config.target];
    unsigned generation = wj_generation(engine->config.target);
    unsigned lanes = generation >= 10 && d.properties & PROPERTY_WAVE32 ? 32 : 64;
    unsigned slots = (unsigned)wj_round_up(
        (uint64_t)launch.workgroup[0] * launch.workgroup[1] * launch.workgroup[2], lanes);
    wj_kernel *kernel = wj_allocate(1, sizeof *kernel + slots * sizeof(uint32_t));
    kernel->engine = engine;
    kernel->facts = facts;
    kernel->launch = launch;
    static atomic_uint_least64_t launches;
    kernel->serial = ++launches;
    kernel->info = (wj_kernel_info){
        .vgprs = (wj_field(d.resources1, 0, 6) + 1) * facts->vgpr_granule * (64 / lanes),
        .sgprs = generation >= 10 ? 128 : (wj_field(d.resources1, 6, 4) + 1) * 8,
        .lds_bytes = (uint32_t)wj_round_up(launch.lds_bytes, facts->lds_granule),
        .waves = slots / lanes};
    for (unsigned i = 0; i < 3; i++)
        kernel->info.workgroups[i] =
            (uint32_t)(wj_round_up(launch.grid[i], launch.workgroup[i]) / launch.workgroup[i]);
    if (launch.private_bytes || d.resources2 & WANTS_SCRATCH_OFFSET)
        kernel->private_bytes = (uint32_t)wj_round_up(launch.private_bytes + PRIVATE_SLACK, 16);
    kernel->system_enables = d.resources2;
    kernel->register_allocation = wj_field(d.resources1, 0, 6) << (generation >= 10 ? 12 : 8);
    uint64_t entry = launch.descriptor + (uint64_t)d.entry_offset;
    unsigned filled = fill_user_scalars(kernel, &d, lanes);
    if (facts->preloads && wj_field(d.preload, 0, 7)) {
        entry += PRELOAD_PROLOGUE_BYTES;
        *problem = preload_arguments(kernel, &d, filled);
    }
    if (*problem) {
        free(kernel);
        return NULL;
    }
    number_work_items(kernel->work_item_ids, launch.workgroup, 0, slots);
    kernel->code = wj_engine_code(engine);
    kernel->entry =
        wj_code_find(kernel->code, (wj_code_key){entry, initial_mode(&d, generation), lanes});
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

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place) {
    uint32_t work_items = 1;
    bool partial = false;
    place->compute_unit = (uint32_t)index % WJ_MAX(kernel->engine->config.compute_units, 1);
    for (unsigned i = 0; i < 3; i++) {
        uint32_t count = kernel->info.workgroups[i], whole = kernel->launch.workgroup[i];
        place->id[i] = (uint32_t)(index < count ? index : index % count);
        index = index < count ? 0 : index / count;
        place->size[i] = WJ_MIN(whole, kernel->launch.grid[i] - place->id[i] * whole);
        work_items *= place->size[i];
        partial |= place->size[i] != whole;
    }
    place->work_items = work_items;
    place->partial = partial;
    place->waves = partial ? (work_items - 1) / kernel->entry->key.lanes + 1 : kernel->info.waves;
}

static void set_pair(uint32_t *scalars, uint64_t value) {
    memcpy(scalars, &value, sizeof value);
}

static void start_system_scalars(uint32_t *scalars, const wj_kernel *kernel,
                                 const wj_placement *place, unsigned index, bool rdna) {
    uint32_t enables = kernel->system_enables, *next = scalars + wj_field(enables, 1, 5);
    if (kernel->facts->ids_in_trap_registers) {
        scalars[WJ_SREG_TTMP + 7] = place->id[2] << 16 | (place->id[1] & UINT16_MAX);
        scalars[WJ_SREG_TTMP + 8] = index << 25;
        scalars[WJ_SREG_TTMP + 9] = place->id[0];
    } else {
        for (unsigned i = 0; i < 3; i++)
            if (enables & WANTS_WORKGROUP_X << i)
                *next++ = place->id[i];
    }
    if (enables & WANTS_WORKGROUP_INFO)
        *next++ = (uint32_t)(index == 0) << 31 | (rdna ? index << 20 : 0) | place->waves;
    *next = 0; // The wave's offset in scratch.
    if (kernel->facts->architected_scratch)
        set_pair(scalars + (rdna ? WJ_SREG_SCRATCH_BASE : WJ_SREG_FLAT_SCRATCH),
                 WJ_SCRATCH_ADDRESS);
}

// HW_ID, or RDNA's HW_ID1: where the wave runs. A pair of RDNA's units counts as one.
static uint32_t hardware_id(unsigned unit, unsigned index, bool rdna) {
    if (rdna)
        return index / 4 | index % 4 << 8 | unit / 2 % 4 << 10 | unit / 8 % 2 << 16 |
               unit / 16 % 8 << 18;
    return index / 4 | index % 4 << 4 | unit % 16 << 8 | unit / 16 % 8 << 13;
}

static void unpack_ids(uint32_t *row, const uint32_t *packed, unsigned shift) {
    typedef uint32_t quad __attribute__((vector_size(16), may_alias));
    for (unsigned i = 0; i < WJ_MAX_LANES / 4; i++)
        ((quad *)row)[i] = ((const quad *)packed)[i] >> shift & 1023;
}

static void start_work_item_ids(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                                unsigned first) {
    if (place->partial)
        number_work_items(wave->vectors[0], place->size, first, wave->lanes);
    else
        memcpy(wave->vectors[0], kernel->work_item_ids + first, sizeof(uint32_t) * wave->lanes);
    if (kernel->facts->packed_ids)
        return;
    for (unsigned axis = WJ_MIN(wj_field(kernel->system_enables, 11, 2), 2) + 1; axis-- > 0;)
        unpack_ids(wave->vectors[axis], wave->vectors[0], 10 * axis);
}

void wj_join_launch(wj_wave *wave, const wj_kernel *kernel) {
    wj_engine *engine = kernel->engine;
    wave->launch = kernel->serial;
    wave->lanes = kernel->entry->key.lanes;
    wave->all_lanes = wj_low_bits(wave->lanes);
    wave->lds_bytes = kernel->info.lds_bytes;
    wave->private_bytes = kernel->private_bytes;
    wave->handlers = engine->tiers.handlers;
    wave->config = &engine->config;
    wave->sync = &engine->sync;
    wave->faulted = wave->awaits_sync = false;
    set_pair(wave->scalars + WJ_SREG_LDS_APERTURE, engine->config.lds_aperture);
    set_pair(wave->scalars + WJ_SREG_SCRATCH_APERTURE, engine->config.scratch_aperture);
    wave->scalars[WJ_SREG_GPR_ALLOC] = kernel->register_allocation;
    wave->scalars[WJ_SREG_LDS_ALLOC] = kernel->info.lds_bytes / 256 << 12;
}

// In a short kernel these stores are much of the time, since they queue behind its own.
void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index) {
    enum { USUAL = WJ_MAX_USER_SCALARS / 2 };
    bool rdna = wj_generation(wave->config->target) >= 10;
    uint32_t *scalars = wave->scalars;
    memcpy(scalars, kernel->user_scalars, USUAL * sizeof *scalars);
    if (wj_field(kernel->system_enables, 1, 5) > USUAL)
        memcpy(scalars + USUAL, kernel->user_scalars + USUAL, USUAL * sizeof *scalars);
    start_system_scalars(scalars, kernel, place, index, rdna);

    unsigned first = index * wave->lanes;
    set_pair(scalars + WJ_SREG_EXEC, wj_low_bits(place->work_items - first) & wave->all_lanes);
    scalars[WJ_SREG_MODE] = kernel->entry->key.mode;
    scalars[WJ_SREG_TRAP_STATUS] = 0;
    scalars[WJ_SREG_HW_ID] = hardware_id(place->compute_unit, index, rdna);
    start_work_item_ids(wave, kernel, place, first);
}
