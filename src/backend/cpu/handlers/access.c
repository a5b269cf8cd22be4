#include "backend/cpu/handlers/access.h"

#include "backend/cpu/engine/bounds.h"
#include "backend/cpu/handlers/buffer.h"
#include "exec/atomic.h"
#include "exec/indivisible.h"
#include "isa/buffer_format.h"

#include <stdatomic.h>

enum { MAX_LANE_BYTES = 16 };

// One lane's access, once its space is known.
typedef struct {
    wj_wave *wave;
    const wj_step *step;
    unsigned lane;
    wj_space space;
    uint64_t address; // In a buffer, the offset within the record.
    uint32_t record;
    const wj_buffer *buffer;
} lane_access;

// Bytes that are contiguous on the host. Without `host` they read as zero and ignore writes.
typedef struct {
    uint8_t *host;
    uint64_t bytes;
} piece;

static bool fail(const lane_access *access, wj_fault_kind kind, uint64_t address) {
    wj_wave *wave = access->wave;
    wave->faulted = true;
    *wave->fault = (wj_fault){.kind = kind,
                              .pc = wj_pc_of(wave, access->step),
                              .address = address,
                              .write = wj_step_op(access->step) != WJ_OP_LOAD,
                              .lane = (int)access->lane};
    return false;
}

// Under the memory check a wave's LDS and scratch have their exact sizes. An access past those is
// reported, and then goes on as it would have.
static uint32_t limit_for(const lane_access *access, wj_space space, uint64_t address) {
    const wj_wave *wave = access->wave;
    uint32_t exact = space == WJ_SPACE_LDS ? wave->lds_bytes : wave->private_bytes;
    return address < exact ? exact
                           : wj_overrun(wave, access->step, space, address, (int)access->lane);
}

static bool find_global(const lane_access *access, uint64_t address, piece *found) {
    wj_wave *wave = access->wave;
    uint64_t in_scratch = address - WJ_SCRATCH_ADDRESS;
    if (in_scratch >> 40 == 0) {
        uint64_t local = in_scratch / wave->lanes;
        uint64_t scratch_bytes = (uint64_t)limit_for(access, WJ_SPACE_SCRATCH, local) * wave->lanes;
        if (in_scratch >= scratch_bytes)
            return fail(access, WJ_FAULT_SCRATCH, local);
        *found = (piece){wave->scratch + in_scratch, scratch_bytes - in_scratch};
        return true;
    }
    wj_region whole;
    const wj_region *region = wj_region_of(wave, access->step, address);
    if (!region && wj_trespass(wave, access->step, address, (int)access->lane, &whole))
        region = &whole;
    bool canonical = address >> 47 == 0 || ~address >> 47 == 0;
    if (!region)
        return fail(access, canonical ? WJ_FAULT_UNMAPPED : WJ_FAULT_APERTURE, address);
    if (!region->writable && wj_step_op(access->step) != WJ_OP_LOAD)
        return fail(access, WJ_FAULT_READ_ONLY, address);
    uint64_t offset = address - region->base;
    *found = (piece){region->host + offset, region->size - offset};
    return true;
}

static bool find_in_buffer(const lane_access *access, unsigned skip, unsigned wanted,
                           piece *found) {
    const wj_buffer *buffer = access->buffer;
    uint64_t offset = access->address + skip;
    uint64_t record = (uint64_t)access->record + (buffer->adds_lane ? access->lane : 0);
    uint64_t place = record * buffer->stride + offset, contiguous = wanted;
    if (buffer->interleave) {
        uint64_t run = buffer->interleave, within = offset % buffer->element;
        place = (record / run * buffer->stride + offset - within) * run +
                record % run * buffer->element + within;
        contiguous = buffer->element - within;
    }
    // Each dword is checked by itself, but a formatted element or an atomic goes as a whole.
    bool whole = wj_step_op(access->step) == WJ_OP_ATOMIC ||
                 access->step->access.flags & WJ_ACCESS_FORMATTED;
    uint64_t unit = whole ? wanted : WJ_MIN(wanted, 4 - skip % 4);
    uint64_t checked = buffer->limits_place ? place : offset;
    if (record >= buffer->records || checked + unit > buffer->limit) {
        *found = (piece){NULL, unit};
        return true;
    }
    if (checked + wanted > buffer->limit)
        contiguous = WJ_MIN(contiguous, unit);
    if (!find_global(access, buffer->base + place, found))
        return false;
    found->bytes = WJ_MIN(found->bytes, contiguous);
    return true;
}

// Finds the bytes that start `skip` into the access. Returns false after raising a fault.
static bool find(const lane_access *access, unsigned skip, unsigned wanted, piece *found) {
    wj_wave *wave = access->wave;
    uint32_t local = (uint32_t)access->address + skip;
    switch (access->space) {
    case WJ_SPACE_BUFFER: return find_in_buffer(access, skip, wanted, found);
    case WJ_SPACE_LDS: {
        uint32_t size = limit_for(access, WJ_SPACE_LDS, local);
        *found = local < size ? (piece){wave->lds + local, size - local}
                              : (piece){NULL, WJ_MIN(wanted, (UINT64_C(1) << 32) - local)};
        return true;
    }
    case WJ_SPACE_SCRATCH:
        if (local >= limit_for(access, WJ_SPACE_SCRATCH, local))
            return fail(access, WJ_FAULT_SCRATCH, local);
        *found = (piece){wave->scratch + ((size_t)local / 4 * wave->lanes + access->lane) * 4 +
                             local % 4,
                         4 - local % 4};
        return true;
    default: return find_global(access, access->address + skip, found);
    }
}

static bool transfer(const lane_access *access, void *data, unsigned bytes, bool write) {
    for (unsigned done = 0; done < bytes;) {
        piece found;
        if (!find(access, done, bytes - done, &found))
            return false;
        unsigned count = (unsigned)WJ_MIN(found.bytes, bytes - done);
        uint8_t *mine = (uint8_t *)data + done;
        if (found.host)
            wj_copy_indivisibly(write ? found.host : mine, write ? mine : found.host, count);
        else if (!write)
            memset(mine, 0, count);
        done += count;
    }
    return true;
}

static uint64_t lane_value(const lane_access *access, uint32_t operand, unsigned dwords) {
    if (operand == WJ_ABSENT)
        return 0;
    const wj_row *rows = wj_at(access->wave, operand);
    return rows[0][access->lane] | (dwords == 2 ? (uint64_t)rows[1][access->lane] << 32 : 0);
}

static void locate(lane_access *access) {
    const wj_step *step = access->step;
    const wj_backend_config *config = access->wave->config;
    access->space = step->access.space;
    access->address = lane_value(access, step->arg[WJ_ARG_ADDRESS], step->address_dwords);
    if (access->space == WJ_SPACE_FLAT) { // The offset plays no part in choosing the aperture.
        if (access->address >> 32 == config->lds_aperture >> 32)
            access->space = WJ_SPACE_LDS;
        else if (access->address >> 32 == config->scratch_aperture >> 32)
            access->space = WJ_SPACE_SCRATCH;
    }
    access->address += (uint64_t)step->access.offset;
    if (access->space == WJ_SPACE_BUFFER) {
        access->address = (uint32_t)access->address;
        access->record = (uint32_t)lane_value(access, step->arg[WJ_ARG_INDEX], 1);
    } else if (step->arg[WJ_ARG_BASE] != WJ_ABSENT) {
        access->address += wj_read64(wj_at(access->wave, step->arg[WJ_ARG_BASE]));
    }
}

static bool transfer_formatted(const lane_access *access, uint32_t *components, bool write) {
    wj_target target = access->wave->config->target;
    uint32_t word = access->buffer->format_word;
    bool halves = access->step->access.flags & WJ_ACCESS_HALVES;
    unsigned bytes = wj_format_bytes(target, word);
    uint8_t element[MAX_LANE_BYTES];
    piece found = {0};
    if (bytes && !find(access, 0, bytes, &found))
        return false;
    if (found.host && !write && !transfer(access, element, bytes, false))
        return false;
    if (!write) {
        wj_format_unpack(target, word, found.host ? element : NULL, halves, components);
        return true;
    }
    if (!found.host)
        return true;
    wj_format_pack(target, word, components, access->step->access.bytes / 4U, halves, element);
    return transfer(access, element, bytes, true);
}

static bool update(const lane_access *access, uint32_t *old) {
    const wj_step *step = access->step;
    unsigned bytes = step->access.bytes;
    piece found;
    if (!find(access, 0, bytes, &found))
        return false;
    if (!found.host)
        return true;
    piece rest = {0}; // The memory check may have cut it short.
    if (found.bytes < bytes && !find(access, (unsigned)found.bytes, bytes, &rest))
        return false;
    if ((found.bytes < bytes && rest.host != found.host + found.bytes) ||
        (uintptr_t)found.host % bytes)
        return fail(access, WJ_FAULT_MISALIGNED, access->address);
    uint64_t value = wj_atomic_apply(step->access, found.host,
                                     lane_value(access, step->arg[WJ_ARG_DATA], bytes / 4),
                                     lane_value(access, step->arg[WJ_ARG_DATA2], bytes / 4));
    memcpy(old, &value, bytes);
    return true;
}

bool wj_transfer_global(wj_wave *wave, const wj_step *step, unsigned lane, uint64_t address,
                        void *data, unsigned bytes) {
    lane_access access = {.wave = wave, .step = step, .lane = lane, .address = address};
    return transfer(&access, data, bytes, wj_step_op(step) == WJ_OP_STORE);
}

bool wj_update_global(wj_wave *wave, const wj_step *step, unsigned lane, uint64_t address,
                      uint32_t *old) {
    return update(&(lane_access){.wave = wave, .step = step, .lane = lane, .address = address},
                  old);
}

static bool run_lane(const lane_access *access, uint32_t *data) {
    wj_access how = access->step->access;
    wj_op op = wj_step_op(access->step);
    if (op == WJ_OP_ATOMIC)
        return update(access, data);
    if (op == WJ_OP_STORE) {
        const wj_row *rows = wj_at(access->wave, access->step->arg[WJ_ARG_DATA]);
        for (unsigned i = 0; 4 * i < how.bytes; i++)
            data[i] = rows[i][access->lane];
    }
    if (how.flags & WJ_ACCESS_FORMATTED)
        return transfer_formatted(access, data, op == WJ_OP_STORE);
    if (!transfer(access, data, how.bytes, op == WJ_OP_STORE))
        return false;
    if (how.flags & WJ_ACCESS_SIGNED)
        data[0] = (uint32_t)(how.bytes == 1 ? (int8_t)data[0] : (int16_t)data[0]);
    return true;
}

const wj_step *wj_access_by_lane(wj_wave *wave, const wj_step *step) {
    wj_buffer buffer = {0};
    if (step->access.space == WJ_SPACE_BUFFER)
        wj_read_buffer(wave, step, &buffer);
    bool polls = wj_step_op(step) == WJ_OP_ATOMIC || step->access.flags & WJ_ACCESS_COHERENT;
    WJ_FOR_LANES (lane, wj_lanes_of(wave, step->arg[WJ_ARG_MASK])) {
        lane_access access = {
            .wave = wave, .step = step, .lane = (unsigned)lane, .buffer = &buffer};
        uint32_t data[MAX_LANE_BYTES / 4] = {0};
        locate(&access);
        if (!run_lane(&access, data))
            return NULL;
        if (step->result == WJ_ABSENT)
            continue;
        wj_row *result = wj_at(wave, step->result);
        for (unsigned i = 0; i < step->dwords; i++)
            result[i][lane] = data[i];
        if (polls)
            wj_note_poll(wave, step, access.address, data[0]);
        polls = false;
    }
    return step + 1;
}

static void note_target(wj_targets *targets, const lane_access *access) {
    const wj_wave *wave = access->wave;
    piece found;
    if (!find(access, 0, targets->bytes, &found) || !found.host)
        return;
    uint64_t bit = UINT64_C(1) << access->lane;
    targets->host[access->lane] = (uintptr_t)found.host;
    if ((uintptr_t)found.host - (uintptr_t)wave->scratch < wave->scratch_capacity)
        targets->scratch |= bit;
    else if (found.bytes >= targets->bytes)
        *(access->space == WJ_SPACE_LDS ? &targets->lds : &targets->global) |= bit;
}

void wj_find_targets_by_lane(wj_wave *wave, const wj_step *step, wj_targets *targets) {
    wj_buffer buffer = {0};
    if (step->access.space == WJ_SPACE_BUFFER)
        wj_read_buffer(wave, step, &buffer);
    bool is_scalar = step->arg[WJ_ARG_MASK] == WJ_ABSENT;
    targets->global = targets->lds = targets->scratch = targets->joined = targets->repeated = 0;
    targets->bytes = step->access.flags & WJ_ACCESS_FORMATTED
                         ? wj_format_bytes(wave->config->target, buffer.format_word)
                         : step->access.bytes;
    wave->quiet = true;
    WJ_FOR_LANES (lane, is_scalar ? 1 : wj_lanes_of(wave, step->arg[WJ_ARG_MASK])) {
        lane_access access = {
            .wave = wave, .step = step, .lane = (unsigned)lane, .buffer = &buffer};
        locate(&access);
        access.address &= is_scalar ? ~UINT64_C(3) : UINT64_MAX;
        if (targets->bytes)
            note_target(targets, &access);
    }
    wave->quiet = wave->faulted = false;
}

uint64_t wj_address_of_target(wj_wave *wave, const wj_step *step, uintptr_t host) {
    const wj_region_cache *cache = wave->regions;
    uint64_t address;
    if (wj_regions_address_of(&cache->sites[wj_site_of(wj_pc_of(wave, step))], 1, host, &address) ||
        wj_region_cache_address_of(cache, host, &address))
        return address;
    return wj_address_map_address_of(wave->config->memory, host);
}

__attribute__((noinline)) static const wj_step *load_any_scalars(wj_wave *wave, const wj_step *step,
                                                                 uint64_t address) {
    lane_access access = {.wave = wave, .step = step, .lane = (unsigned)-1, .address = address};
    uint32_t data[16] = {0};
    if (step->access.flags & WJ_ACCESS_COHERENT)
        atomic_thread_fence(memory_order_seq_cst);
    if (!transfer(&access, data, step->access.bytes, false))
        return NULL;
    if (step->access.flags & WJ_ACCESS_COHERENT)
        wj_note_poll(wave, step, access.address, data[0]);
    if (step->result != WJ_ABSENT)
        memcpy(wj_at(wave, step->result), data, sizeof *data * step->dwords);
    return step + 1;
}

const wj_step *wj_load_scalars(wj_wave *wave, const wj_step *step) {
    uint64_t base = wj_read64(wj_at(wave, step->arg[WJ_ARG_BASE]));
    uint64_t address = (base + (uint64_t)step->access.offset) & ~UINT64_C(3);
    const wj_region *region = wj_region_of(wave, step, address);
    unsigned bytes = step->access.bytes;
    if (!region || region->size - (address - region->base) < bytes ||
        step->access.flags & WJ_ACCESS_COHERENT || step->result == WJ_ABSENT)
        return load_any_scalars(wave, step, address);
    const uint8_t *from = region->host + (address - region->base);
    uint8_t *to = wj_at(wave, step->result);
    switch (bytes) { // Known sizes need no call.
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 12: memcpy(to, from, 12); break;
    case 16: memcpy(to, from, 16); break;
    case 32: memcpy(to, from, 32); break;
    case 64: memcpy(to, from, 64); break;
    default: return load_any_scalars(wave, step, address);
    }
    return step + 1;
}
