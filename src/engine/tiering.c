#include "engine/tiering.h"

#include "check/waitcnt.h"
#include "engine/stats.h"

#include <stdio.h>
#include <time.h>

enum {
    HOT = 400,         // Executions that take about as long as specialising a block does.
    SAMPLING_BITS = 6, // Threads that all counted every execution would slow one another down.
    // Specialising may take the first of these, and then one part in so many of all time.
    FREE_NANOSECONDS = 3000000,
    SHARE_OF_TIME = 40,
};

typedef struct {
    wj_wave *wave;
    wj_code *code;
    wj_code_key start;
    const wj_kernel *merged; // The kernel, if the variant is for all the waves of a workgroup.
} position;

static wj_code_block *block_at(const position *at, wj_place place) {
    return wj_code_find(at->code, (wj_code_key){at->start.pc + (uint64_t)place.offset, place.mode,
                                                at->start.lanes});
}

static const wj_source *source_at(void *at, wj_place place) {
    return &block_at(at, place)->source;
}

static wj_block lift(void *context, wj_place place, uint32_t bytes) {
    const position *at = context;
    const wj_code_block *whole = block_at(at, place);
    return wj_code_lift(at->code, whole->key, whole->words, WJ_MIN(whole->word_count, bytes / 4));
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

static bool foresee(void *context, int64_t offset, uint32_t bytes, uint32_t *state) {
    const position *at = context;
    const wj_transition *transition = wj_transition_of(&at->wave->kernel->info.code, *state & ~1U,
                                                       at->start.pc + (uint64_t)offset, bytes);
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

static void name_unit(const position *at, const wj_unit *unit, unsigned level, char *name,
                      size_t size) {
    const wj_engine_config *config = at->wave->config;
    char place[400];
    if (config->name_code)
        config->name_code(config->context, at->start.pc, place, sizeof place);
    else
        (void)snprintf(place, sizeof place, "0x%llx", (unsigned long long)at->start.pc);
    (void)snprintf(name, size, "%s.%s%u", place,
                   unit->waves  ? "merged"
                   : unit->full ? "full"
                                : "any",
                   level);
}

static void order(position at, wj_variant *variant) {
    const wj_wave *wave = at.wave;
    wj_sample sample = {.program = {source_at, lift, &at},
                        .pc = at.start.pc,
                        .mode = at.start.mode,
                        .lanes = at.start.lanes,
                        .scalars = wave->scalars,
                        .vectors = wave->vectors,
                        .scratch_address = WJ_SCRATCH_ADDRESS,
                        .exact_lds = at.code->tiers.watches & (WJ_CHECK_MEMORY | WJ_CHECK_RACE),
                        .watches_memory =
                            at.code->tiers.watches & WJ_WATCHES_OF_ACCESSES & ~WJ_CHECK_RACE,
                        .watches_races = at.code->tiers.watches & WJ_CHECK_RACE,
                        .foresee = foresee,
                        .translate = translate};
    if (at.merged) {
        sample.waves = at.merged->info.waves;
        sample.id_rows = at.merged->id_rows;
        sample.ids = at.merged->work_item_ids;
    }
    wj_unit unit = wj_specialise(&sample, variant->level);
    if (at.merged && !unit.block_count) { // Another sample may do better.
        at.merged->merged->refusals++;
        variant->heat = 0;
        return;
    }
    variant->blocks = wj_allocate(unit.block_count + 1, sizeof(wj_code_block *));
    for (unsigned i = 0; i < unit.block_count; i++)
        variant->last = variant->blocks[i] = block_at(&at, unit.blocks[i]);
    for (unsigned side = 0; side < 2; side++) {
        wj_place next = unit.blocks[unit.block_count - 1];
        if (wj_successor(&variant->last->source.ir, next.offset, side, &next))
            variant->links[side] = block_at(&at, next)->variants;
    }
    variant->first_site = reserve_sites(&unit.body);
    char name[432];
    name_unit(&at, &unit, variant->level, name, sizeof name);
    wj_request request = {.instructions = unit.instructions, .name = name};
    request.bytes = wj_request_encode(&unit, at.code->tiers.simd, &request.size);
    wj_unit_free(&unit);
    if (at.code->tiers.mode == WJ_ENGINE_JIT)
        wj_service_order_now(&variant->order, request);
    else
        wj_service_order(&variant->order, request);
    atomic_store_explicit(&variant->ordered, true, memory_order_release);
}

// One thread gets to order a variant.
static bool claim(wj_variant *variant) {
    return atomic_exchange(&variant->heat, UINT16_MAX) != UINT16_MAX;
}

static void order_now(position at, wj_variant *variant) {
    wj_stats_pause();
    if (claim(variant))
        order(at, variant);
    while (!wj_variant_code(variant) && variant->heat == UINT16_MAX)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    wj_stats_resume();
}

static void order_if_affordable(position at, wj_variant *variant) {
    static atomic_uint_least64_t began, spent;
    uint64_t now = wj_now();
    atomic_compare_exchange_strong(&began, &(uint_least64_t){0}, now);
    if (spent > FREE_NANOSECONDS + (now - WJ_MIN(began, now)) / SHARE_OF_TIME) {
        atomic_compare_exchange_strong(&variant->heat, &(unsigned short){HOT}, 0);
    } else if (claim(variant)) {
        order(at, variant);
        spent += wj_now() - now;
    }
}

static void want(position at, wj_variant *variant) {
    wj_wave *wave = at.wave;
    unsigned short heat = atomic_load_explicit(&variant->heat, memory_order_relaxed);
    if (at.code->tiers.mode == WJ_ENGINE_JIT) {
        order_now(at, variant);
    } else if (heat < HOT) {
        atomic_compare_exchange_weak(&variant->heat, &heat, heat + 1);
    } else if (heat == HOT) {
        order_if_affordable(at, variant);
    } else {
        wave->chance = wave->chance * 1664525 + 1013904223;
        if (wave->chance >> (32 - SAMPLING_BITS) == 0)
            variant->order.demand += 1U << SAMPLING_BITS;
    }
}

void wj_want_variant(wj_wave *wave, wj_code *code, wj_variant *variant) {
    want((position){wave, code, variant->block->key, NULL}, variant);
}

void wj_want_merged(wj_wave *wave, const wj_kernel *kernel, wj_variant *variant) {
    if (kernel->merged->refusals < WJ_MOST_MERGE_REFUSALS && wj_merging_may_pay(kernel->entry))
        want((position){wave, kernel->code, variant->block->key, kernel}, variant);
}
