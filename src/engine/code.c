#include "engine/code.h"

#include "ir/lift.h"

#include <stdlib.h>

enum { BUCKETS = 8192 };

struct wj_code {
    const wj_engine_config *config;
    const wj_handler *handlers;
    atomic_uint references;
    _Atomic(wj_code_block *) buckets[BUCKETS];
};

wj_code *wj_code_create(const wj_engine_config *config, const wj_handler *handlers) {
    wj_code *code = wj_allocate(1, sizeof *code);
    code->config = config;
    code->handlers = handlers;
    return wj_code_retain(code);
}

wj_code *wj_code_retain(wj_code *code) {
    code->references++;
    return code;
}

static void free_block(wj_code_block *block) {
    free(block->lowered.steps);
    free(block->tables);
    free(block);
}

void wj_code_release(wj_code *code) {
    if (--code->references)
        return;
    for (unsigned i = 0; i < BUCKETS; i++) {
        for (wj_code_block *block = code->buckets[i], *next; block; block = next) {
            next = block->next_in_bucket;
            free_block(block);
        }
    }
    free(code);
}

const uint32_t *wj_code_words(wj_address_map *memory, uint64_t pc, size_t *count) {
    static const uint32_t nothing[1];
    wj_region region;
    *count = 0;
    if (pc % 4 || !wj_address_map_find(memory, pc, &region))
        return nothing;
    *count = (region.size - (pc - region.base)) / 4;
    return (const uint32_t *)(region.host + (pc - region.base));
}

static wj_code_block *translate(const wj_code *code, wj_code_key key) {
    size_t count;
    const uint32_t *words = wj_code_words(code->config->memory, key.pc, &count);
    wj_block ir = wj_lift(code->config->target, key.lanes, key.mode, words, count);
    uint32_t bytes = (uint32_t)WJ_MIN(ir.bytes, 4 * count);
    wj_code_block *block = wj_allocate(1, sizeof *block + bytes);
    block->key = key;
    block->lowered = wj_lower(&ir, code->handlers);
    block->exit = ir.exit;
    block->bytes = bytes;
    block->tables = ir.tables;
    memcpy(block->words, words, bytes);
    ir.tables = NULL;
    wj_block_free(&ir);
    return block;
}

wj_code_block *wj_code_find(wj_code *code, wj_code_key key) {
    _Atomic(wj_code_block *) *bucket = &code->buckets[(key.pc / 4 ^ key.pc >> 15) % BUCKETS];
    wj_code_block *made = NULL, *first = atomic_load(bucket);
    do {
        for (wj_code_block *block = first; block; block = block->next_in_bucket) {
            if (memcmp(&block->key, &key, sizeof key) != 0)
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

static bool block_is_current(const wj_code *code, const wj_code_block *block) {
    size_t count;
    const uint32_t *words = wj_code_words(code->config->memory, block->key.pc, &count);
    // A block that ends in a fault may have stopped short of the bytes that caused it.
    return block->exit.kind <= WJ_EXIT_TRAP && 4 * count >= block->bytes &&
           memcmp(words, block->words, block->bytes) == 0;
}

bool wj_code_is_current(const wj_code *code) {
    for (unsigned i = 0; i < BUCKETS; i++)
        for (const wj_code_block *block = code->buckets[i]; block; block = block->next_in_bucket)
            if (!block_is_current(code, block))
                return false;
    return true;
}
