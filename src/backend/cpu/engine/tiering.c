#include "backend/cpu/engine/tiering.h"

#include "backend/cpu/engine/launch_facts.h"
#include "backend/cpu/engine/memo.h"
#include "backend/cpu/engine/stats.h"
#include "backend/cpu/engine/waves_apart.h"
#include "check/memory/neighbours.h"
#include "check/profile/coverage.h"
#include "check/waitcnt/waitcnt.h"

#include <stdio.h>
#include <time.h>

enum { HOT = 400 }; // Waves whose interpreting takes about as long as making a unit does.

typedef struct {
    wj_wave *wave;
    wj_code *code;
    wj_code_key start;
    const wj_cohort *cohort;
    wj_interval room;
    const wj_versions *table;
    wj_extent *source; // If a memo may need it.
} position;

static void raise_to(_Atomic uint64_t *most, uint64_t value) {
    for (uint64_t old = *most; old < value && !atomic_compare_exchange_weak(most, &old, value);) {
    }
}

static void widen(wj_extent *extent, wj_interval more) {
    raise_to(&extent->inverted_floor, ~more.floor);
    raise_to(&extent->limit, more.limit);
}

static wj_interval interval_of(const wj_extent *extent) {
    return (wj_interval){~extent->inverted_floor, extent->limit};
}

// No range of memory stands for a block that is not mapped, or has been changed behind its back.
static wj_interval source_of(const wj_code *code, const wj_code_block *block) {
    uint64_t pc = block->key.pc;
    return block->word_count && wj_block_is_current(code, block)
               ? (wj_interval){pc, pc + block->word_count * sizeof *block->words}
               : WJ_EVERYWHERE;
}

static wj_code_block *block_at(const position *at, wj_place place) {
    bool is_start = !place.offset && place.mode == at->start.mode;
    wj_code_key other = {at->start.pc + (uint64_t)place.offset, place.mode, at->start.lanes, 0};
    wj_code_block *block = wj_code_find(at->code, is_start ? at->start : other);
    if (at->source)
        widen(at->source, source_of(at->code, block));
    return block;
}

static const wj_source *source_at(void *at, wj_place place) {
    return &block_at(at, place)->source;
}

static wj_block lift(void *context, wj_place place, uint32_t bytes) {
    const position *at = context;
    const wj_code_block *whole = block_at(at, place);
    return wj_code_lift(at->code, wj_shortened_key(whole, bytes), whole->words, whole->word_count);
}

static const uint8_t *translate(void *at, wj_space space, uint64_t address, uint64_t bytes,
                                bool write) {
    const wj_wave *wave = ((const position *)at)->wave;
    if (space == WJ_SPACE_GLOBAL) {
        wj_region region;
        return wj_find_for_unit(&wave->regions->source, address, &region) &&
                       (region.writable || !write) && bytes <= region.size - (address - region.base)
                   ? region.host + (address - region.base)
                   : NULL;
    }
    bool lds = space == WJ_SPACE_LDS;
    uint64_t margin = lds && !write ? WJ_LDS_MARGIN : 0;
    uint64_t size =
        2 * margin + (lds ? wave->lds_bytes : (uint64_t)wave->private_bytes * wave->lanes);
    if (address + margin >= size || bytes > size - (address + margin))
        return NULL;
    return (lds ? wave->lds : wave->scratch) + (int64_t)address;
}

static bool foresee(void *context, int64_t offset, wj_probe probe, uint32_t *state) {
    const position *at = context;
    const wj_kernel_code *kernel = &at->wave->kernel->info.code;
    uint64_t pc = at->start.pc + (uint64_t)offset;
    if (probe.kind == WJ_PROBE_INSIDE)
        return wj_has_been_inside(kernel->identity, pc);
    if (probe.kind != WJ_PROBE_WAITS)
        return wj_is_covered(kernel, pc, probe);
    const wj_transition *transition = wj_transition_of(kernel, *state & ~1U, pc, probe.bytes);
    *state = transition->next;
    return !transition->hazard_count;
}

wj_live wj_live_at_start(wj_code *code, const wj_code_block *block) {
    position at = {.code = code, .start = block->key};
    return wj_live_before((wj_program){source_at, lift, &at}, (wj_place){0, block->key.mode});
}

// Units that are ordered together, as those of one kernel are, get sites of their own.
static uint32_t reserve_sites(const wj_block *body) {
    static atomic_uint next;
    unsigned count = 0;
    for (unsigned i = 1; i < body->node_count; i++)
        count +=
            body->nodes[i].op == WJ_OP_TRANSLATE && body->nodes[i].window.space == WJ_SPACE_GLOBAL;
    return atomic_fetch_add(&next, count) % (WJ_UNIT_SITES - WJ_MAX_TRANSLATIONS);
}

static void name_unit(const position *at, const wj_unit *unit, unsigned index, char *name,
                      size_t size) {
    const wj_backend_config *config = at->wave->config;
    char place[400];
    if (config->name_code)
        config->name_code(config->context, at->start.pc, place, sizeof place);
    else
        (void)snprintf(place, sizeof place, "0x%llx", (unsigned long long)at->start.pc);
    static const char *const scopes[] = {"wave", "cohort", "workgroup"};
    (void)snprintf(name, size, "%s.%s%s%u", place, scopes[unit->scope], unit->full ? "" : "-any",
                   index);
}

// Registers that a wave does not start with hold nothing that matters.
static wj_registers find_differing(const position *at, bool starts) {
    wj_registers differing = starts ? wj_differing_at_start(at->wave->kernel) : (wj_registers){0};
    for (unsigned wave = 1; wave < at->cohort->count && !starts; wave++)
        for (unsigned i = 0; i < WJ_SCALAR_REGISTERS; i++)
            if (at->cohort->waves[wave]->scalars[i] != at->wave->scalars[i] && !wj_is_loop_state(i))
                wj_registers_put(&differing, i, 1, true);
    return differing;
}

static wj_facts_at find_facts(const position *at) {
    const wj_kernel *kernel = at->wave->kernel;
    position entry = {.code = at->code,
                      .start = kernel->entry->key,
                      .source = at->source ? &kernel->shape->source : NULL};
    const wj_kernel_facts *facts =
        wj_facts_of_kernel(kernel, (wj_program){source_at, lift, &entry});
    if (at->source)
        widen(at->source, interval_of(entry.source));
    return wj_facts_at_place(facts,
                             (wj_place){(int64_t)(at->start.pc - entry.start.pc), at->start.mode});
}

// The last version has to fit wherever other waves wait, so it keeps to its own block.
static wj_interval room_for(const position *at, const wj_version *version) {
    uint64_t pc = at->start.pc;
    return version->index == WJ_VERSIONS - 1
               ? (wj_interval){pc, pc + at->table->block->source.ir.bytes}
               : at->room;
}

static uint64_t position_of(void *context, int64_t offset) {
    const position *at = context;
    return wj_position_of(wj_order_of(at->wave->kernel), at->start.pc + (uint64_t)offset);
}

static wj_unit specialise(position *at, const wj_version *version) {
    const wj_wave *wave = at->wave;
    const wj_versions *table = at->table;
    unsigned disabled = at->code->tiers.disabled;
    unsigned next = wj_version_after(table, version->index, false, disabled);
    unsigned watches = at->code->tiers.watches;
    bool is_whole = table->scope == WJ_SCOPE_WORKGROUP;
    wj_interval room = room_for(at, version);
    const uint32_t *scalars[WJ_MAX_WAVES];
    wj_sampled_rows vectors[WJ_MAX_WAVES];
    wj_sample sample = {.program = {source_at, lift, at},
                        .pc = at->start.pc,
                        .floor = -(int64_t)WJ_MIN(at->start.pc - room.floor, INT32_MAX),
                        .limit = (int64_t)WJ_MIN(room.limit - at->start.pc, INT32_MAX),
                        .position_of = position_of,
                        .disabled = disabled | wj_version_disables(version->index),
                        .may_decline =
                            !((disabled | wj_version_disables(next)) & WJ_PASS_SPECULATION),
                        .vector_lanes = at->code->tiers.simd == WJ_SIMD_AVX512 ? 16 : 8,
                        .mode = at->start.mode,
                        .lanes = at->start.lanes,
                        .scope = table->scope,
                        .full = table->full,
                        .passes_barriers = is_whole,
                        .splits_barriers = wave->kernel->facts->split_barriers,
                        .waves = is_whole ? at->cohort->count : 1,
                        .scalars = scalars,
                        .vectors = vectors,
                        .id_rows = table->starts ? wave->kernel->setup.id_rows : 0,
                        .scratch_address = WJ_SCRATCH_ADDRESS,
                        .exact_lds = watches & (WJ_CHECK_MEMORY | WJ_CHECK_RACE),
                        .watches_memory = watches & WJ_WATCHES_OF_ACCESSES & ~WJ_CHECK_RACE,
                        .watches_races = watches & WJ_CHECK_RACE,
                        .foresee = foresee,
                        .translate = translate};
    wj_facts_at proved;
    if (is_whole && !(disabled & WJ_PASS_PROOFS)) {
        proved = find_facts(at);
        sample.proved = &proved;
    }
    if (is_whole)
        sample.differing = find_differing(at, table->starts);
    for (unsigned i = 0; i < sample.waves; i++) {
        const wj_wave *each = is_whole ? at->cohort->waves[i] : wave;
        scalars[i] = each->scalars;
        vectors[i] = each->vectors;
    }
    return wj_specialise(&sample);
}

static bool reads_own_scalars(const wj_block *body) {
    for (unsigned i = 1; i < body->node_count; i++) {
        const wj_node *node = &body->nodes[i];
        if ((node->op == WJ_OP_GET_SCALAR || node->op == WJ_OP_GET_SCALAR_AT) && !node->shared)
            return true;
    }
    return false;
}

static bool writes_scalars(const wj_block *body) {
    for (const wj_node *node = body->nodes; node < body->nodes + body->node_count; node++)
        if ((node->op == WJ_OP_SET_SCALAR && node->imm < WJ_SREG_BARRIER) ||
            node->op == WJ_OP_SET_SCALAR_AT)
            return true;
    return false;
}

static void link_successors(const position *at, const wj_unit *unit, wj_version *version) {
    const wj_block *last = &version->last->source.ir;
    bool passes = last->exit.kind == WJ_EXIT_BARRIER && unit->scope == WJ_SCOPE_WORKGROUP;
    if ((last->exit.kind > WJ_EXIT_BRANCH && !passes) || last->exit.kind == WJ_EXIT_INDIRECT ||
        version->can_stall || version->last->counts_arrivals)
        return;
    for (unsigned value = 0; value < 2; value++) {
        wj_place place;
        wj_successor(last, unit->blocks[unit->block_count - 1].offset,
                     last->exit.kind == WJ_EXIT_JUMP ||
                         (last->exit.kind == WJ_EXIT_BRANCH && value),
                     &place);
        wj_code_block *next = block_at(at, place);
        version->next[value] = next->counts_arrivals ? NULL : next;
    }
}

// Frees the unit. It is remembered if its source has been tracked.
static void order_unit(position at, wj_version *version, wj_unit *unit) {
    const wj_extent *source = at.source;
    at.source = NULL;
    version->begin = at.start.pc + (uint64_t)unit->begin;
    version->end = at.start.pc + (uint64_t)unit->end;
    version->can_stall = wj_can_stall(&unit->body);
    version->needs_only_leader =
        unit->knows_ids && unit->exit_kind == WJ_EXIT_END && !reads_own_scalars(&unit->body);
    version->can_run_again = version->needs_only_leader && !writes_scalars(&unit->body);
    version->last = block_at(&at, unit->blocks[unit->block_count - 1]);
    link_successors(&at, unit, version);
    version->place.first_site = reserve_sites(&unit->body);
    char name[432];
    name_unit(&at, unit, version->index, name, sizeof name);
    wj_request request = {.instructions = unit->instructions, .name = name, .unit = unit};
    request.bytes = wj_request_encode(unit, at.code->tiers.simd, &request.size);
    if (source)
        wj_remember_unit(version->memo, at.code, at.start.pc, interval_of(source), &request);
    if (at.code->tiers.mode == WJ_ENGINE_JIT || at.code->tiers.disabled & WJ_PASS_LLVM)
        wj_service_order_now(&version->order, request);
    else
        wj_service_order(&version->order, request);
    wj_unit_free(unit);
    atomic_store_explicit(&version->ordered, true, memory_order_release);
}

static void order(position at, wj_version *version) {
    wj_extent source = {0};
    at.source = wj_has_memos(at.code) ? &source : NULL;
    wj_unit unit = specialise(&at, version);
    if (!unit.block_count) { // Another sample may do better.
        version->refusals++;
        version->heat = 1;
        return;
    }
    order_unit(at, version, &unit);
}

// One thread gets to order a version.
static bool claim(wj_version *version) {
    return atomic_exchange(&version->heat, UINT16_MAX) != UINT16_MAX;
}

static void order_now(position at, wj_version *version) {
    wj_stats_pause();
    if (claim(version))
        order(at, version);
    while (!wj_version_code(version) && version->heat == UINT16_MAX)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    wj_stats_resume();
}

// The unit is about to take most waves away from the blocks that follow, so those get no hotter
// meanwhile.
static void order_hot(position at, wj_version *version) {
    if (!claim(version))
        return;
    at.code->orders_under_way++;
    order(at, version);
    at.code->orders_under_way--;
}

// Other waves are interpreted meanwhile.
static void recall(position at, wj_version *version) {
    unsigned short untouched = 0;
    if (!atomic_compare_exchange_strong(&version->heat, &untouched, UINT16_MAX))
        return;
    wj_unit unit;
    version->memo = wj_memo_key(at.wave->kernel, at.table, version->index);
    if (wj_recall_unit(version->memo, at.code, at.start.pc, &unit))
        order_unit(at, version, &unit);
    else
        version->heat = (unsigned short)at.cohort->count;
}

void wj_want_version(wj_callers callers, wj_version *version) {
    wj_wave *wave = callers.sample;
    position at = {wave,
                   wave->kernel->code,
                   callers.table->block->key,
                   callers.cohort,
                   callers.room,
                   callers.table,
                   NULL};
    unsigned count = callers.cohort->count;
    unsigned short heat = atomic_load_explicit(&version->heat, memory_order_relaxed);
    if (at.code->tiers.mode == WJ_ENGINE_JIT)
        order_now(at, version);
    else if (!heat && wj_has_memos(at.code))
        recall(at, version);
    else if (heat == HOT)
        order_hot(at, version);
    else if (heat < HOT && !at.code->orders_under_way)
        atomic_compare_exchange_weak(&version->heat, &heat, WJ_MIN(heat + count, HOT));
}
