#include "backend/cpu/engine/code.h"

#include "check/fetch.h"
#include "check/instrument/instrument.h"
#include "ir/lift.h"
#include "ir/passes/tso.h"
#include "isa/isa.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

wj_code *wj_code_create(const wj_backend_config *config, wj_tiers tiers, uint64_t bytes) {
    enum { FEWEST_BUCKETS = 64, MOST_BUCKETS = 8192, BYTES_PER_BUCKET = 64 };
    unsigned count = FEWEST_BUCKETS;
    while (count < MOST_BUCKETS && count < bytes / BYTES_PER_BUCKET)
        count *= 2;
    wj_code *code = wj_allocate(1, sizeof *code + count * sizeof *code->buckets);
    code->bucket_count = count;
    code->config = config;
    code->tiers = tiers;
    return wj_code_retain(code);
}

wj_code *wj_code_retain(wj_code *code) {
    code->references++;
    return code;
}

static void free_block(wj_code_block *block) {
    wj_lowered_free(&block->lowered);
    wj_block_free(&block->source.ir);
    for (unsigned scope = 0; scope < WJ_COUNT(block->versions); scope++)
        for (unsigned full = 0; full < 2; full++)
            wj_versions_clear(&block->versions[scope][full]);
    wj_versions_free(block->for_workgroups);
    wj_shapes_free(block->shapes);
    free(block->order);
    free(block);
}

void wj_code_release(wj_code *code) {
    if (--code->references)
        return;
    for (unsigned i = 0; i < code->bucket_count; i++) {
        for (wj_code_block *block = code->buckets[i], *next; block; block = next) {
            next = block->next_in_bucket;
            free_block(block);
        }
    }
    for (wj_code_range *range = code->ranges, *next; range; range = next) {
        next = range->next;
        free(range);
    }
    free(code);
}

// A block that ends in a fault may stop short of the words that caused it.
static uint32_t words_behind(const wj_block *ir, size_t mapped) {
    size_t count = ir->bytes / 4 + (ir->exit.kind > WJ_EXIT_TRAP ? WJ_MAX_INSTRUCTION_WORDS : 0);
    return (uint32_t)WJ_MIN(count, mapped);
}

// A wave can be switched only between blocks, and shadows make a block several times as large.
wj_block wj_code_lift(const wj_code *code, wj_code_key key, const uint32_t *words, size_t count) {
    enum { SHUFFLED_INSTRUCTIONS = 2, SHADOWED_INSTRUCTIONS = 96 };
    wj_target target = code->config->target;
    unsigned most = key.instructions                            ? key.instructions
                    : code->tiers.watches & WJ_STEPWISE_WATCHES ? 1
                    : code->tiers.shuffles                      ? SHUFFLED_INSTRUCTIONS
                    : code->tiers.watches & WJ_CHECK_INIT       ? SHADOWED_INSTRUCTIONS
                                                                : WJ_BLOCK_INSTRUCTIONS;
    wj_block block = wj_lift_at_most(most, target, key.lanes, key.mode, words, count);
    wj_lower_for_tso(&block);
    return wj_instrument(block, &(wj_watched_code){code->tiers.watches, target,
                                                   code->tiers.identity, key.pc, words, count});
}

static wj_code_block *translate(const wj_code *code, wj_code_key key) {
    size_t count;
    const uint32_t *words = wj_code_words(code->config->memory, key.pc, &count);
    wj_block ir = wj_code_lift(code, key, words, count);
    uint32_t word_count = words_behind(&ir, count);
    wj_code_block *block = wj_allocate(1, sizeof *block + word_count * sizeof *words);
    block->key = key;
    for (unsigned scope = 0; scope < WJ_COUNT(block->versions); scope++)
        for (unsigned full = 0; full < 2; full++)
            block->versions[scope][full] =
                (wj_versions){.scope = (uint8_t)scope, .full = full, .block = block};
    block->lowered = wj_lower(&ir, code->tiers.handlers);
    block->source = wj_source_of(ir);
    block->can_stall = wj_can_stall(&ir);
    block->counts_arrivals = wj_counts_arrivals(&block->source);
    block->loop_bytes = -1;
    block->word_count = word_count;
    memcpy(block->words, words, word_count * sizeof *words);
    return block;
}

static inline wj_code_block *find(wj_code *code, wj_code_key key, bool compares_words) {
    _Atomic(wj_code_block *) *bucket =
        &code->buckets[(key.pc / 4 ^ key.pc >> 15) & (code->bucket_count - 1)];
    wj_code_block *made = NULL, *first = atomic_load(bucket);
    do {
        for (wj_code_block *block = first; block; block = block->next_in_bucket) {
            if (memcmp(&block->key, &key, sizeof key) != 0 ||
                (compares_words && !wj_block_is_current(code, block)))
                continue;
            if (made) // Another thread was quicker.
                free_block(made);
            return block;
        }
        made = made ? made : translate(code, key);
        made->next_in_bucket = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, made));
    return made;
}

wj_code_block *wj_code_find(wj_code *code, wj_code_key key) {
    return find(code, key, false);
}

wj_code_block *wj_code_find_current(wj_code *code, wj_code_key key) {
    return find(code, key, true);
}

wj_code_key wj_shortened_key(const wj_code_block *whole, uint32_t bytes) {
    const wj_block *ir = &whole->source.ir;
    wj_code_key key = whole->key;
    if (bytes > (uint32_t)whole->lowered.last_instruction)
        return key;
    key.instructions = 0;
    for (unsigned i = 1; i < ir->node_count; i++)
        key.instructions += ir->nodes[i].op == WJ_OP_INSTRUCTION && ir->nodes[i].imm < bytes;
    return key;
}

wj_code_block *wj_code_shorten(wj_code *code, wj_code_block *whole, uint32_t bytes) {
    wj_code_block *made = atomic_load_explicit(&whole->shortened, memory_order_acquire);
    if (made && made->source.ir.bytes == bytes)
        return made;
    made = wj_code_find(code, wj_shortened_key(whole, bytes));
    atomic_store_explicit(&whole->shortened, made, memory_order_release);
    return made;
}

bool wj_hash_code(const wj_code *code, uint64_t start, uint64_t bytes, wj_key *hash) {
    size_t count;
    const uint32_t *words = wj_code_words(code->config->memory, start, &count);
    if (bytes > count * sizeof *words)
        return false;
    XXH128_hash_t made = XXH3_128bits(words, bytes);
    *hash = (wj_key){made.low64, made.high64};
    return true;
}

static bool range_is_current(const wj_code *code, const wj_code_range *range) {
    wj_key hash;
    return wj_hash_code(code, range->start, range->bytes, &hash) &&
           memcmp(&hash, &range->hash, sizeof hash) == 0;
}

bool wj_code_rely_on(wj_code *code, uint64_t start, uint64_t bytes, wj_key hash) {
    wj_code_range wanted = {start, bytes, hash, code->ranges};
    for (const wj_code_range *known = wanted.next; known; known = known->next)
        if (known->start == start && known->bytes == bytes)
            return memcmp(&known->hash, &hash, sizeof hash) == 0;
    if (!range_is_current(code, &wanted))
        return false;
    wj_code_range *added = memcpy(wj_allocate(1, sizeof wanted), &wanted, sizeof wanted);
    while (!atomic_compare_exchange_weak(&code->ranges, &added->next, added)) {
    }
    return true;
}

bool wj_block_is_current(const wj_code *code, const wj_code_block *block) {
    size_t count;
    const uint32_t *words = wj_code_words(code->config->memory, block->key.pc, &count);
    return words_behind(&block->source.ir, count) == block->word_count &&
           memcmp(words, block->words, block->word_count * sizeof *words) == 0;
}

bool wj_code_is_current(const wj_code *code) {
    for (unsigned i = 0; i < code->bucket_count; i++)
        for (const wj_code_block *block = code->buckets[i]; block; block = block->next_in_bucket)
            if (!wj_block_is_current(code, block))
                return false;
    for (const wj_code_range *range = code->ranges; range; range = range->next)
        if (!range_is_current(code, range))
            return false;
    return true;
}
