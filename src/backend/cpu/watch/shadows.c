#include "backend/cpu/watch/shadows.h"

#include "backend/cpu/engine/bounds.h"
#include "backend/cpu/engine/tiering.h"
#include "backend/cpu/handlers/buffer.h"
#include "check/init/definedness.h"
#include "check/init/host_writes.h"
#include "isa/buffer_format.h"
#include "util/memo.h"

#include <stdlib.h>

enum { SCRATCH_OFFSET_AND_INFO = 2 };

void wj_shadow_workgroup(wj_group_watch *watch, uint32_t lds_bytes) {
    if (watch->lds_capacity < lds_bytes + WJ_LDS_MARGIN) {
        watch->lds_capacity = lds_bytes + WJ_LDS_MARGIN;
        free(watch->lds_shadow_room);
        watch->lds_shadow_room = wj_allocate(1, WJ_LDS_SLACK + watch->lds_capacity);
        watch->lds_shadow = watch->lds_shadow_room + WJ_LDS_SLACK;
    }
    memset(watch->lds_shadow, UINT8_MAX, lds_bytes);
}

// Registers that are always written before they are read need no shadow at the start.
const uint16_t *wj_rows_read_first(const wj_kernel *kernel) {
    static wj_memo lists;
    wj_memo_key key = {kernel->info.code.descriptor, kernel->info.code.version, 0};
    uint16_t *list = wj_memo_find(&lists, key);
    if (list)
        return list;
    wj_live live = wj_live_at_start(kernel->code, kernel->entry);
    wj_registers_add(&live.active, &live.inactive);
    unsigned each = WJ_MIN(kernel->info.vgprs, WJ_REG_AGPR0), count = 0;
    list = wj_allocate(2 * each + 1, sizeof *list);
    for (unsigned row = 0; row < (kernel->facts->agprs ? WJ_VREG_SHADOWS : WJ_REG_AGPR0); row++)
        if (row % WJ_REG_AGPR0 < each && wj_registers_any(&live.active, WJ_VREG_SHADOWS + row, 1))
            list[count++] = (uint16_t)(WJ_VREG_SHADOWS + row);
    return wj_memo_add(&lists, key, list);
}

static void shadow_registers(wj_wave *wave) {
    const wj_kernel *kernel = wave->kernel;
    uint32_t *scalars = wave->scalars + WJ_SREG_SHADOWS;
    unsigned set = kernel->setup.after_ids + SCRATCH_OFFSET_AND_INFO;
    memset(scalars, 0, sizeof *scalars * WJ_SREG_LOOP_STATE);
    memset(scalars + set, UINT8_MAX, sizeof *scalars * (WJ_SREG_FLAT_SCRATCH - set));
    for (const uint16_t *row = kernel->rows_read_first; *row; row++)
        memset(wave->vectors[*row], *row < WJ_VREG_SHADOWS + kernel->setup.id_rows ? 0 : UINT8_MAX,
               sizeof(wj_row));
}

static void set_distance(uint32_t *pair, const uint8_t *shadow, const uint8_t *memory) {
    memcpy(pair, &(uint64_t){(uintptr_t)shadow - (uintptr_t)memory}, sizeof(uint64_t));
}

void wj_shadow_wave(wj_wave *wave) {
    const wj_kernel *kernel = wave->kernel;
    wj_wave_watch *watch = wave->watch;
    size_t bytes = (size_t)kernel->setup.private_bytes * wave->lanes;
    shadow_registers(wave);
    set_distance(wave->scalars + WJ_SREG_LDS_SHADOW, watch->group->lds_shadow, wave->lds);
    if (!bytes)
        return;
    if (watch->scratch_capacity < bytes) {
        free(watch->scratch_shadow);
        watch->scratch_shadow = wj_allocate(1, watch->scratch_capacity = bytes);
    }
    set_distance(wave->scalars + WJ_SREG_SCRATCH_SHADOW, watch->scratch_shadow, wave->scratch);
    memset(watch->scratch_shadow, UINT8_MAX,
           wj_round_up(kernel->launch.private_bytes, 4) * wave->lanes);
}

static bool find_shadow(const void *writes, uint64_t address, wj_region *region) {
    *region = wj_shadow_at(address, writes);
    return true;
}

void wj_attach_shadows(wj_region_cache caches[2]) {
    uint64_t generation = wj_allocations_generation();
    wj_region_cache_attach(&caches[0],
                           (wj_region_source){find_shadow, NULL, {1, generation}, NULL});
    wj_region_cache_attach(&caches[1],
                           (wj_region_source){find_shadow, caches, {1, generation}, NULL});
}

void wj_report_undefined(const wj_wave *wave, const wj_step *step, const char *use, int lane) {
    const wj_wave_watch *watch = wave->watch;
    wj_side sides[] = {
        wj_side_of(wave, wj_pc_of(wave, step), "use", lane),
        wj_side_of(wave, watch->origin.pc, "last load of such a value", WJ_NOBODY),
    };
    sides[1].calls = NULL;
    wj_finding finding = {
        .kind = WJ_FINDING_UNINITIALIZED, .sides = sides, .side_count = watch->origin.pc ? 2 : 1};
    if (wj_is_repeat(&finding))
        return;
    if (watch->origin.pc && watch->origin.host)
        finding.address = wj_address_map_address_of(wave->config->memory, watch->origin.host);
    finding.is_global = finding.address;
    // What came from LDS may have been copied there from elsewhere.
    wj_report(&finding, "a value that was never written %s; the wave had one from %s", use,
              watch->origin.pc ? watch->origin.space : "a register");
}

// The active lanes in which any of the rows has an undefined byte, or a computed one.
__attribute__((always_inline)) static inline uint64_t
lanes_with(wj_wave *wave, const wj_step *step, uint32_t first, unsigned bytes, bool only_computed) {
    const wj_row *rows = wj_at(wave, first);
    uint32_t kept = (uint32_t)wj_low_bits(8 * WJ_MIN(bytes, 4)), any = 0;
    unsigned count = (bytes + 3) / 4;
    for (unsigned i = 0; i < count; i++)
        for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
            any |= rows[i][lane];
    uint64_t lanes = 0;
    WJ_FOR_LANES (lane, any & kept ? wj_lanes_of(wave, step->arg[WJ_ARG_MASK]) : 0) {
        for (unsigned i = 0; i < count; i++) {
            uint32_t shadow = rows[i][lane] & kept;
            lanes |= (uint64_t)(only_computed ? wj_has_computed_byte(shadow) : shadow != 0) << lane;
        }
    }
    return lanes;
}

// A shadow faults only where the real access is about to.
static void run_on_shadows(wj_wave *wave, const wj_step *step) {
    wj_group_watch *group = wave->watch->group;
    wj_region_cache *regions = wave->regions;
    uint8_t *lds = wave->lds, *scratch = wave->scratch;
    wave->regions = &group->runner->shadows[wj_step_op(step) == WJ_OP_STORE];
    wave->lds = group->lds_shadow;
    wave->scratch = wave->watch->scratch_shadow;
    wave->quiet = true;
    wj_run_plainly(wave, step);
    wave->quiet = wave->faulted = false;
    wave->regions = regions;
    wave->lds = lds;
    wave->scratch = scratch;
}

static void note_origin(wj_wave *wave, const wj_step *step, uint64_t lanes) {
    wj_wave_watch *watch = wave->watch;
    const wj_targets *targets = watch->targets;
    uint64_t first = lanes & -lanes;
    watch->origin.pc = wj_pc_of(wave, step);
    watch->origin.host = targets->global & first ? targets->host[__builtin_ctzll(first)] : 0;
    watch->origin.space = watch->origin.host     ? "device memory"
                          : targets->lds & first ? "LDS"
                                                 : "private memory";
}

// Gives the lanes that have loaded something undefined.
static uint64_t load_shadows(wj_wave *wave, const wj_step *step) {
    run_on_shadows(wave, step);
    if (step->arg[WJ_ARG_MASK] != WJ_ABSENT)
        return lanes_with(wave, step, step->result, step->access.bytes, false);
    const uint32_t *shadows = wj_at(wave, step->result);
    uint32_t any = 0;
    for (unsigned i = 0; i < step->dwords; i++)
        any |= shadows[i];
    return any != 0;
}

static void load(wj_wave *wave, const wj_step *step) {
    uint64_t undefined = load_shadows(wave, step);
    if (!undefined)
        return;
    const wj_targets *targets = wj_targets_of(wave, step);
    for (uint64_t lanes = wj_distinct_lanes(targets, targets->global & undefined); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        wj_notice_host_writes(wave->config->memory, run.host, run.bytes);
    }
    if (targets->global & undefined)
        undefined = load_shadows(wave, step);
    if (undefined)
        note_origin(wave, step, undefined);
}

static bool is_never_written(const wj_wave *wave, uintptr_t host, unsigned bytes) {
    uint64_t address = wj_gpu_address_of(wave->config->memory, host);
    for (uint64_t end = address + bytes; address < end; address++) {
        wj_region shadow = wj_shadow_at(address, false);
        if (shadow.host[address - shadow.base] != UINT8_MAX)
            return false;
    }
    return true;
}

// A format mixes an element's bits, so its components are undefined only if all of it is.
static void load_formatted(wj_wave *wave, const wj_step *step) {
    const wj_targets *targets = wj_targets_of(wave, step);
    uint64_t undefined = 0;
    WJ_FOR_LANES (lane, targets->global) {
        if (!is_never_written(wave, targets->host[lane], targets->bytes))
            continue;
        wj_notice_host_writes(wave->config->memory, targets->host[lane], targets->bytes);
        undefined |= (uint64_t)is_never_written(wave, targets->host[lane], targets->bytes) << lane;
    }
    wj_row *result = wj_at(wave, step->result);
    wj_buffer buffer;
    wj_read_buffer(wave, step, &buffer);
    for (unsigned i = 0; i < step->dwords; i++) {
        bool is_read = wj_format_reads(wave->config->target, buffer.format_word, i);
        WJ_FOR_LANES (lane, wj_lanes_of(wave, step->arg[WJ_ARG_MASK]))
            result[i][lane] = is_read && undefined >> lane & 1 ? UINT32_MAX : 0;
    }
    if (undefined)
        note_origin(wave, step, undefined);
}

// What has been reported counts as defined, so that one fault does not give a trail of reports.
static void forgive(const wj_wave *wave, const wj_targets *targets, uint64_t lanes) {
    while (lanes) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        wj_mark_defined(wj_gpu_address_of(wave->config->memory, run.host), run.bytes);
    }
}

// Stores shadows that are undefined in some lanes. LDS and scratch only pass computed values on.
static void store_undefined(wj_wave *wave, const wj_step *step, uint64_t lanes, uint64_t computed) {
    const wj_targets *targets = wj_targets_of(wave, step);
    run_on_shadows(wave, step);
    computed &= targets->global;
    lanes &= ~computed;
    if (computed) {
        wj_report_undefined(wave, step, "is computed into a stored result",
                            __builtin_ctzll(computed));
        forgive(wave, targets, computed);
    }
    for (lanes &= targets->global; lanes;)
        wj_note_undefined(
            wj_gpu_address_of(wave->config->memory, wj_take_run(targets, &lanes).host));
    wj_region_cache_attach(wave->regions, wj_regions_of_kernel(wave->kernel));
}

static void store(wj_wave *wave, const wj_step *step) {
    uint32_t data = step->arg[WJ_ARG_DATA];
    bool is_local = step->access.space == WJ_SPACE_LDS || step->access.space == WJ_SPACE_SCRATCH;
    uint64_t lanes = is_local ? 0 : lanes_with(wave, step, data, step->access.bytes, false);
    if (lanes)
        store_undefined(wave, step, lanes, lanes_with(wave, step, data, step->access.bytes, true));
    else
        run_on_shadows(wave, step);
}

static wj_step as(const wj_step *step, wj_op op, uint32_t rows) {
    wj_step plain = *step;
    plain.id = WJ_HANDLER(op, WJ_ON_ROWS, WJ_NARROW);
    plain.dwords = step->access.bytes / 4;
    *(op == WJ_OP_LOAD ? &plain.result : &plain.arg[WJ_ARG_DATA]) = rows;
    return plain;
}

static void update(wj_wave *wave, const wj_step *step) {
    const uint32_t spare = offsetof(wj_wave, spare);
    wj_step read = as(step, WJ_OP_LOAD, spare),
            write = as(step, WJ_OP_STORE, step->arg[WJ_ARG_DATA]);
    load(wave, &read);
    wj_row old[2];
    memcpy(old, wave->spare, sizeof old);
    uint64_t undefined = lanes_with(wave, step, spare, step->access.bytes, false) |
                         lanes_with(wave, step, step->arg[WJ_ARG_DATA], step->access.bytes, false);
    if (step->access.atomic == WJ_ATOMIC_SWAP) {
        store(wave, &write);
    } else if (undefined) {
        WJ_FOR_LANES (lane, undefined)
            wave->spare[0][lane] = wave->spare[1][lane] = (uint32_t)WJ_COMPUTED;
        write.arg[WJ_ARG_DATA] = spare;
        store_undefined(wave, &write, undefined, undefined);
    }
    wj_row *result = wj_at(wave, step->result);
    WJ_FOR_LANES (lane, step->result == WJ_ABSENT ? 0 : wj_lanes_of(wave, step->arg[WJ_ARG_MASK]))
        for (unsigned i = 0; i < step->dwords; i++)
            result[i][lane] = old[i][lane];
}

const wj_step *wj_access_shadow(wj_wave *wave, const wj_step *step) {
    uint32_t address_shadow = step->arg[WJ_ARG_DATA2];
    uint64_t astray =
        address_shadow == WJ_ABSENT ? 0 : lanes_with(wave, step, address_shadow, 4, false);
    if (astray)
        wj_report_undefined(wave, step, "decides an address", __builtin_ctzll(astray));
    if (wj_step_op(step) == WJ_OP_ATOMIC) {
        update(wave, step);
    } else if (wj_step_op(step) == WJ_OP_STORE) {
        store(wave, step);
    } else if (!(step->access.flags & WJ_ACCESS_FORMATTED)) {
        load(wave, step);
    } else if (step->access.space == WJ_SPACE_BUFFER) { // What an image gives has no shadow.
        load_formatted(wave, step);
    }
    return step + 1;
}
