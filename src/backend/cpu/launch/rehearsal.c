// A rehearsal interprets a workgroup with no effect on anything outside it. It passes over global
// stores of zeros, noting their range, and gives up at any other store, atomic, message or wait.
// Waves that can tell each other nothing may then run one after another.
//
// Afterwards the driver says whether that range is still blank: whether no page of it has ever been
// touched. Pages never become blank again while their block lasts, so each store would have put
// zeros over zeros, whatever other kernels, processes or the host were doing meanwhile. If it is
// not blank, the workgroup runs from its start, and so do the rest of its launch.
//
// Most launches fail within a few instructions. So that they do not pay even that for ever, only a
// few of each kernel's may fail after each time that much memory is mapped.
#include "backend/cpu/launch/rehearsal.h"

#include "backend/cpu/launch/start.h"

enum {
    FRESH_BYTES = 1 << 20,
    FAILURES = 4,
    FEWEST_WORKGROUPS = 4,
    PATIENCE = 512, // Instructions of a wave from one store to the next.
};

void wj_plan_rehearsals(wj_kernel *kernel) {
    wj_engine *engine = kernel->engine;
    uint64_t mapped = wj_address_map_bytes_inserted(engine->config.memory);
    if (mapped - engine->freshly_mapped >= FRESH_BYTES)
        engine->freshly_mapped = mapped;
    wj_code_block *entry = kernel->entry;
    if (entry->freshly_mapped != engine->freshly_mapped) {
        entry->freshly_mapped = engine->freshly_mapped;
        entry->rehearsals_to_fail = FAILURES;
    }
    const uint32_t *counts = kernel->info.workgroups;
    kernel->rehearses = entry->rehearsals_to_fail > 0 && engine->config.is_blank &&
                        (uint64_t)counts[0] * counts[1] * counts[2] >= FEWEST_WORKGROUPS &&
                        !kernel->watches && !engine->tiers.shuffles &&
                        engine->tiers.mode != WJ_ENGINE_JIT &&
                        !(engine->tiers.disabled & WJ_PASS_REHEARSALS);
}

typedef struct {
    uint32_t least, most;
} bounds;

static bounds bounds_of(const uint32_t *row, unsigned lanes) {
    bounds found = {UINT32_MAX, 0};
    for (unsigned lane = 0; lane < lanes; lane++)
        found = (bounds){WJ_MIN(found.least, row[lane]), WJ_MAX(found.most, row[lane])};
    return found;
}

static const wj_row zeros;

static bool is_zero(const wj_row *rows, unsigned bytes, unsigned lanes) {
    for (unsigned i = 0; 4 * i < bytes; i++)
        if (memcmp(rows[i], zeros, lanes * sizeof *zeros) != 0)
            return false;
    return true;
}

// It takes only stores by the first lanes of a wave, whose rows can be read with no mask.
static bool pass_over_store(wj_rehearsal *so_far, wj_wave *wave, const wj_step *step) {
    wj_access access = step->access;
    if ((access.space != WJ_SPACE_GLOBAL && access.space != WJ_SPACE_FLAT) ||
        step->arg[WJ_ARG_MASK] == WJ_ABSENT)
        return false;
    uint64_t mask = wj_lanes_of(wave, step->arg[WJ_ARG_MASK]);
    if (!mask)
        return true;
    unsigned lanes = 64 - (unsigned)__builtin_clzll(mask);
    if (mask != wj_low_bits(lanes) ||
        !is_zero(wj_at(wave, step->arg[WJ_ARG_DATA]), access.bytes, lanes))
        return false;
    const uint32_t *low = step->address_dwords ? wj_at(wave, step->arg[WJ_ARG_ADDRESS]) : zeros;
    const uint32_t *high = step->address_dwords == 2 ? low + WJ_MAX_LANES : zeros;
    uint64_t base = ((uint64_t)*high << 32) + (uint64_t)access.offset;
    if (step->arg[WJ_ARG_BASE] != WJ_ABSENT)
        base += wj_read64(wj_at(wave, step->arg[WJ_ARG_BASE]));
    bounds offsets = bounds_of(low, lanes);
    uint64_t first = base + offsets.least, last = base + offsets.most + access.bytes - 1;
    so_far->first = WJ_MIN(so_far->first, first);
    so_far->last = WJ_MAX(so_far->last, last);
    so_far->since_store = 0;
    return first <= last && memcmp(high, high + 1, (lanes - 1) * sizeof *high) == 0;
}

static bool rehearse_steps(wj_rehearsal *so_far, wj_wave *wave, const wj_step *step) {
    while (step) {
        unsigned op = wj_step_op(step);
        if (op == WJ_OP_ATOMIC || op == WJ_OP_INTERRUPT || op == WJ_OP_WAVE_SYNC ||
            (op == WJ_OP_STORE && !pass_over_store(so_far, wave, step)))
            return false;
        step = op == WJ_OP_STORE ? step + 1 : step->run(wave, step);
    }
    return !wave->faulted && !wave->stalled;
}

// Runs the block that the wave is at, and moves on to the next block or wave.
static bool rehearse_block(wj_workgroup *group, wj_wave *wave, wj_slice *slice) {
    wj_rehearsal *so_far = &group->rehearsal;
    wj_code_block *block = wave->resume;
    const wj_lowered *lowered = &block->lowered;
    slice->left -= (int32_t)lowered->instructions;
    so_far->since_store += lowered->instructions;
    wave->pc = block->key.pc;
    for (unsigned i = 0; i < lowered->phase_count; i++)
        if (!rehearse_steps(so_far, wave, lowered->steps + lowered->phases[i].first_step))
            return false;
    wj_exit_kind kind = block->source.ir.exit.kind;
    if (kind == WJ_EXIT_END) {
        so_far->ended++;
        return true;
    }
    if ((kind != WJ_EXIT_JUMP && kind != WJ_EXIT_BRANCH) || so_far->since_store > PATIENCE)
        return false;
    wave->resume = wj_next_block(group->kernel->code, block, wave,
                                 wj_read64(wj_at(wave, lowered->exit_value)));
    return true;
}

static bool is_blank(const wj_backend_config *config, uint64_t first, uint64_t last) {
    wj_region region;
    return wj_address_map_find_for(config->memory, first, WJ_FOR_KERNEL, &region) &&
           region.writable && last - region.base < region.size &&
           config->is_blank(config->context, region.host + (first - region.base), last - first + 1);
}

wj_run_status wj_rehearse(wj_workgroup *group, wj_slice *slice) {
    wj_kernel *kernel = group->kernel;
    wj_rehearsal *so_far = &group->rehearsal;
    bool holds = true;
    while (holds && so_far->ended < group->place.waves && slice->left > 0) {
        wj_wave *wave = group->waves[so_far->ended];
        if (so_far->started == so_far->ended) {
            wj_start_registers(wave, kernel, &group->place, so_far->started++);
            so_far->since_store = 0;
        }
        holds = rehearse_block(group, wave, slice);
        wave->faulted = wave->stalled = false;
    }
    if (holds && so_far->first <= so_far->last &&
        is_blank(&kernel->engine->config, so_far->first, so_far->last))
        return so_far->ended == group->place.waves ? WJ_RUN_DONE : WJ_RUN_BUSY;
    if (atomic_exchange(&kernel->rehearses, false))
        kernel->entry->rehearsals_to_fail--;
    slice->left = WJ_SLICE; // A workgroup needs some of one to start in.
    return WJ_RUN_FAULT;
}
