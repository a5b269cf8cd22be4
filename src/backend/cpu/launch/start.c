// The initial registers are those of LLVM's AMDGPUUsage and of the manuals' "CS SGPR Load" tables.
// A register that neither lists, such as VCC, M0 or SCC, keeps what an earlier wave left in it, as
// on hardware. An id that shares a register with another is 0 unless it is enabled, and LLVM relies
// on that to leave out its masks.
//
// In a short kernel, starting its waves is much of the time.
#include "backend/cpu/launch/start.h"

#include "backend/cpu/watch/watch.h"

// Writes the ids of a wave in a workgroup of `size`, to rows that are `pitch` dwords apart.
static void number_work_items(const wj_kernel *kernel, const uint32_t size[3], unsigned wave,
                              uint32_t *rows, unsigned pitch) {
    unsigned lanes = kernel->entry->key.lanes, first = wave * lanes;
    uint32_t id[3] = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
    for (unsigned lane = 0; lane < lanes; lane++) {
        for (unsigned row = 0; row < kernel->setup.id_rows; row++)
            rows[row * pitch + lane] = id[row];
        for (unsigned axis = kernel->setup.id_rows; axis < kernel->setup.id_axes; axis++)
            rows[lane] |= id[axis] << axis * WJ_ID_BITS;
        // Spare lanes start again, so that compiled code loads nothing extra for them.
        for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++)
            id[axis] = 0;
    }
}

// The key has all that launch_facts.c looks at.
static wj_shape *find_shape(const wj_kernel *kernel) {
    enum { SIZE_BITS = 11, ENABLE_BITS = 13 };
    const uint32_t *size = kernel->launch.workgroup;
    const wj_tiers *tiers = &kernel->code->tiers;
    if (kernel->info.waves == 1 || size[0] * size[1] * size[2] % kernel->entry->key.lanes ||
        kernel->watches & ~WJ_WORKGROUP_WATCHES || tiers->shuffles ||
        tiers->mode == WJ_ENGINE_INTERPRETER || tiers->disabled & WJ_PASS_WORKGROUPS)
        return NULL;
    uint64_t key = (uint64_t)kernel->setup.arguments_register << ENABLE_BITS |
                   wj_field(kernel->setup.system_enables, 0, ENABLE_BITS);
    for (unsigned i = 0; i < 3; i++)
        key = key << SIZE_BITS | size[i];
    return wj_shape_for(&kernel->entry->shapes, kernel->entry, key);
}

void wj_plan_start(wj_kernel *kernel) {
    kernel->has_usual_start =
        !kernel->setup.has_workgroup_info && !kernel->facts->architected_scratch;
    unsigned lanes = kernel->entry->key.lanes;
    for (unsigned wave = 0; wave < kernel->info.waves; wave++)
        number_work_items(kernel, kernel->launch.workgroup, wave,
                          kernel->work_item_ids + wave * kernel->setup.id_rows * lanes, lanes);
    kernel->shape = find_shape(kernel);
}

static void assign_unit(const wj_kernel *kernel, uint32_t unit, wj_placement *place) {
    place->unit = unit;
    place->chiplet = unit & ((1U << kernel->facts->chiplet_bits) - 1);
    place->hardware_id = wj_hardware_id(kernel->facts, unit >> kernel->facts->chiplet_bits);
}

void wj_place_workgroup(const wj_kernel *kernel, uint64_t index, wj_placement *place) {
    uint32_t work_items = 1;
    bool partial = false;
    place->index = index;
    assign_unit(kernel, (uint32_t)index % WJ_MAX(kernel->engine->config.compute_units, 1), place);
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

// Within a row of the grid this needs no division. The last of a row may be partial.
void wj_place_next_workgroup(const wj_kernel *kernel, wj_placement *place) {
    if ((uint64_t)place->id[0] + 2 >= kernel->info.workgroups[0]) {
        wj_place_workgroup(kernel, place->index + 1, place);
        return;
    }
    place->index++;
    place->id[0]++;
    assign_unit(kernel,
                place->unit + 1 < kernel->engine->config.compute_units ? place->unit + 1 : 0,
                place);
}

static void set_pair(uint32_t *scalars, uint64_t value) {
    memcpy(scalars, &value, sizeof value);
}

void wj_join_launch(wj_wave *wave, const wj_kernel *kernel) {
    wj_engine *engine = kernel->engine;
    wave->launch = kernel->serial;
    wave->lanes = kernel->entry->key.lanes;
    wave->all_lanes = wj_low_bits(wave->lanes);
    wave->lds_bytes = kernel->info.lds_bytes;
    wave->private_bytes = kernel->setup.private_bytes;
    wave->scratch_bytes = (size_t)wave->private_bytes * wave->lanes;
    if (kernel->watches & WJ_CHECK_MEMORY) {
        wave->lds_bytes = kernel->launch.lds_bytes;
        wave->private_bytes = WJ_MIN(kernel->launch.private_bytes, kernel->setup.private_bytes);
    }
    wave->kernel = kernel;
    wave->watch = NULL;
    wave->calls.wave = wave;
    wave->handlers = kernel->code->tiers.handlers;
    wave->config = &engine->config;
    wave->sync = &engine->sync;
    wave->faulted = wave->awaits_sync = false;
    set_pair(wave->scalars + WJ_SREG_LDS_APERTURE, engine->config.lds_aperture);
    set_pair(wave->scalars + WJ_SREG_SCRATCH_APERTURE, engine->config.scratch_aperture);
    wave->scalars[WJ_SREG_GPR_ALLOC] = kernel->setup.register_allocation;
    wave->scalars[WJ_SREG_LDS_ALLOC] = wj_lds_allocation(&kernel->info);
}

static void start_trap_registers(uint32_t *ttmp, const wj_kernel *kernel, const wj_placement *place,
                                 unsigned index) {
    if (kernel->facts->dispatch_in_ttmps) {
        set_pair(ttmp + 4, 0);
        set_pair(ttmp + 6, kernel->launch.packet);
        memcpy(ttmp + 8, place->id, sizeof place->id);
        ttmp[11] = index;
    } else if (kernel->facts->ids_in_ttmps) {
        uint32_t y = kernel->setup.dispatch_bits & WJ_GRID_YZ_VALID ? place->id[1] : 0;
        uint32_t z = kernel->setup.system_enables & WJ_ENABLE_WORKGROUP_Z ? place->id[2] : 0;
        ttmp[7] = z << 16 | (y & UINT16_MAX);
        ttmp[8] = kernel->setup.dispatch_bits | index << 25;
        ttmp[9] = place->id[0];
    }
}

// Before CDNA3 there is no field for the wave's number. The ordered append term counts the waves,
// and Mesa reads that.
static uint32_t workgroup_info(const wj_kernel *kernel, const wj_placement *place, unsigned index) {
    unsigned at = kernel->facts->wave_id_at;
    return (at ? (uint32_t)(index == 0) << 31 | index << at : 0) | place->waves;
}

__attribute__((noinline)) static void start_other_scalars(uint32_t *scalars,
                                                          const wj_kernel *kernel,
                                                          const wj_placement *place,
                                                          unsigned index) {
    start_trap_registers(scalars + WJ_SREG_TTMP, kernel, place, index);
    if (kernel->setup.has_workgroup_info) {
        scalars[kernel->setup.after_ids] = workgroup_info(kernel, place, index);
        scalars[kernel->setup.after_ids + 1] = 0;
    }
    scalars[WJ_SREG_CHIPLET] = place->chiplet;
    if (kernel->facts->architected_scratch)
        set_pair(scalars + (kernel->facts->flat_scratch_sgprs ? WJ_SREG_FLAT_SCRATCH
                                                              : WJ_SREG_SCRATCH_BASE),
                 kernel->setup.system_enables & WJ_ENABLE_PRIVATE_SEGMENT ? WJ_SCRATCH_ADDRESS : 0);
}

// Not inlined, so that the usual start saves no registers.
__attribute__((noinline)) static void start_unusually(wj_wave *wave, const wj_kernel *kernel,
                                                      const wj_placement *place, unsigned index) {
    unsigned lanes = wave->lanes;
    if (place->partial)
        number_work_items(kernel, place->size, index, wave->vectors[0], WJ_MAX_LANES);
    for (unsigned row = 0; !place->partial && row < kernel->setup.id_rows; row++)
        memcpy(wave->vectors[row],
               kernel->work_item_ids + (index * kernel->setup.id_rows + row) * lanes,
               lanes * sizeof(uint32_t));
}

void wj_give_workgroup_ids(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                           unsigned index) {
    for (unsigned i = 0; i < 3; i++)
        wave->scalars[kernel->setup.workgroup_id_registers[i]] = place->id[i];
    if (!kernel->has_usual_start)
        start_other_scalars(wave->scalars, kernel, place, index);
}

void wj_start_registers(wj_wave *wave, const wj_kernel *kernel, const wj_placement *place,
                        unsigned index) {
    uint32_t *scalars = wave->scalars;
    memcpy(scalars, kernel->setup.user_scalars, sizeof kernel->setup.user_scalars);
    scalars[kernel->setup.after_ids] = 0; // The wave's offset in scratch.
    wj_give_workgroup_ids(wave, kernel, place, index);

    unsigned lanes = wave->lanes;
    uint64_t exec = wj_low_bits(WJ_MIN(place->work_items - index * lanes, lanes));
    set_pair(scalars + WJ_SREG_EXEC, exec);
    scalars[WJ_SREG_MODE] = kernel->entry->key.mode;
    scalars[WJ_SREG_TRAP_STATUS] = 0;
    scalars[WJ_SREG_HW_ID] =
        place->hardware_id | index / 4 | index % 4 << kernel->facts->simd_id_at;
    scalars[WJ_SREG_WAVE_INDEX] = index;
    memset(wave->polls, 0, sizeof wave->polls);
    wave->stalled = false;
    wave->stall_places = wave->poll_pc = 0;
    wave->clock_reads = 0;
    wave->calls.depth = 0;
    scalars[WJ_SREG_PENDING] = 0;
    scalars[WJ_SREG_BARRIER] = WJ_NONE_SIGNALLED;
    wave->resume = kernel->entry;
    if (place->partial || kernel->setup.id_rows > 1)
        start_unusually(wave, kernel, place, index);
    else
        memcpy(wave->vectors[0], kernel->work_item_ids + index * lanes, lanes * sizeof(uint32_t));
}
