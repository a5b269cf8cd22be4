#include "backend/cpu/engine/memo.h"

#include "check/fetch.h"
#include "ir/lift.h"
#include "target/target_id.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Each recall hashes its source, which for a call of a distant function is all that lies between.
enum { MOST_SOURCE_BYTES = 1 << 20 };

// The unit's request follows. Places are offsets from the unit's start.
typedef struct {
    wj_key hash;
    int64_t first, bytes;
    int64_t begin, end;
    int64_t last_offset;
    uint32_t last_mode;
    uint16_t exit_kind, knows_ids;
} header;

// Sizes and flags decide which way a kernel goes. Pointers and padding differ between processes.
static uint64_t hash_small_arguments(const wj_kernel *kernel) {
    enum { SMALL = 1 << 24, BELOW_POINTERS = 1 << 14 };
    size_t count;
    const uint32_t *words =
        wj_code_words(kernel->engine->config.memory, kernel->launch.arguments, &count);
    uint64_t hash = 0;
    for (size_t i = 0; i + 1 < WJ_MIN(count, kernel->setup.argument_bytes / 4); i += 2)
        if (words[i] < SMALL && words[i + 1] < BELOW_POINTERS)
            hash = XXH3_64bits_withSeed(words + i, 2 * sizeof *words, hash);
    return hash;
}

wj_key wj_memo_key(const wj_kernel *kernel, const wj_versions *table, unsigned index) {
    const wj_code_block *block = table->block;
    const wj_launch *launch = &kernel->launch;
    const wj_code *code = kernel->code;
    const uint64_t facts[] = {
        code->config->target,
        wj_ecc_is_disabled,
        wj_has_silicon_numerics,
        code->tiers.simd,
        code->tiers.disabled,
        kernel->entry->key.mode,
        kernel->setup.entry - launch->descriptor,
        block->key.pc - kernel->setup.entry,
        block->key.mode,
        block->key.lanes,
        block->key.instructions,
        XXH3_64bits(block->words, block->word_count * sizeof *block->words),
        table->scope,
        table->full,
        table->starts,
        table->shape ? table->shape->key : 0,
        index,
        XXH3_64bits(launch->grid, sizeof launch->grid),
        XXH3_64bits(launch->workgroup, sizeof launch->workgroup),
        hash_small_arguments(kernel),
    };
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    return (wj_key){hash.low64, hash.high64};
}

bool wj_recall_unit(wj_key key, wj_code *code, uint64_t pc, wj_unit *unit) {
    wj_blob blob;
    header head;
    if (!wj_service_recall(key, &blob))
        return false;
    if (blob.size < sizeof head) {
        free(blob.bytes);
        return false;
    }
    memcpy(&head, blob.bytes, sizeof head);
    wj_simd simd;
    bool has_vnni;
    bool fits = wj_request_decode(blob.bytes + sizeof head, blob.size - sizeof head, unit, &simd,
                                  &has_vnni) &&
                wj_code_rely_on(code, pc + (uint64_t)head.first, (uint64_t)head.bytes, head.hash);
    free(blob.bytes);
    if (!fits) {
        wj_unit_free(unit);
        return false;
    }
    unit->begin = head.begin;
    unit->end = head.end;
    unit->blocks[unit->block_count++] = (wj_place){head.last_offset, head.last_mode};
    unit->exit_kind = (wj_exit_kind)head.exit_kind;
    unit->knows_ids = head.knows_ids;
    wj_service_totals.units[WJ_UNIT_RECALLED]++;
    wj_service_totals.instructions[WJ_UNIT_RECALLED] += unit->instructions;
    return true;
}

void wj_remember_unit(wj_key key, const wj_code *code, uint64_t pc, wj_interval source,
                      const wj_request *request) {
    const wj_unit *unit = request->unit;
    wj_place last = unit->blocks[unit->block_count - 1];
    uint64_t bytes = source.limit - source.floor;
    header head = {.first = (int64_t)(source.floor - pc),
                   .bytes = (int64_t)bytes,
                   .begin = unit->begin,
                   .end = unit->end,
                   .last_offset = last.offset,
                   .last_mode = last.mode,
                   .exit_kind = (uint16_t)unit->exit_kind,
                   .knows_ids = unit->knows_ids};
    if (bytes > MOST_SOURCE_BYTES || !wj_hash_code(code, source.floor, bytes, &head.hash))
        return;
    size_t size = sizeof head + request->size;
    wj_blob blob = {wj_allocate(size, 1), (uint32_t)size, 0};
    memcpy(mempcpy(blob.bytes, &head, sizeof head), request->bytes, request->size);
    wj_service_remember(key, blob);
}
