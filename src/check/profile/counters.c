#include "check/profile/counters.h"

#include "check/journal.h"
#include "check/places.h"
#include "check/profile/coverage.h"
#include "util/memo.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64, BANKS = 32, PASS_BYTES = 4 * BANKS };

static wj_memo records;

static void add(_Atomic uint64_t *counter, uint64_t amount) {
    if (amount)
        atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void *add_block(const wj_kernel_code *kernel, uint64_t pc, uint32_t bytes) {
    wj_note_host_files(kernel->identity);
    wj_block_record *block = wj_allocate(1, sizeof *block + bytes);
    const void *words = wj_address_map_translate(kernel->memory, pc, bytes, false);
    *block = (wj_block_record){.code = wj_gpu_place(kernel, pc),
                               .kernel = wj_kernel_text(kernel),
                               .target = kernel->target,
                               .lanes = kernel->lanes,
                               .word_count = words ? bytes / 4 : 0};
    if (words)
        memcpy(block->words, words, bytes);
    void *copy = wj_journal_add(WJ_RECORD_BLOCK, block, sizeof *block + bytes);
    free(block);
    return copy;
}

void wj_count_execution(const wj_kernel_code *kernel, uint64_t pc, uint32_t bytes, uint64_t exec) {
    wj_memo_key key = {pc, kernel->descriptor, kernel->version << 16 | bytes};
    wj_block_record *block = wj_memo_find(&records, key);
    if (!block)
        block = wj_memo_add(&records, key, add_block(kernel, pc, bytes));
    add(&block->executions, 1);
    add(&block->active_lanes, (uint64_t)__builtin_popcountll(exec));
}

typedef struct {
    uintptr_t items[5 * WJ_MAX_LANES];
    unsigned count;
} unit_set;

// The distinct units of `size` bytes that the lanes touch.
static void find_units(const wj_targets *targets, uint64_t lanes, uintptr_t origin, unsigned size,
                       unit_set *found) {
    uintptr_t highest = 0;
    found->count = 0;
    for (lanes = wj_distinct_lanes(targets, lanes); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        uintptr_t first = run.host - origin;
        for (uintptr_t unit = first / size; unit * size < first + run.bytes; unit++) {
            unsigned i = unit > highest ? 0 : found->count;
            while (i && found->items[i - 1] != unit)
                i--;
            if (!i)
                found->items[found->count++] = unit;
            highest = WJ_MAX(highest, unit);
        }
    }
}

static void count_lines(wj_traffic *counts, const wj_targets *targets) {
    unit_set lines, elements;
    find_units(targets, targets->global, 0, LINE_BYTES, &lines);
    unsigned element = WJ_MIN(targets->bytes, 4);
    find_units(targets, targets->global, 0, element, &elements);
    add(&counts->cache_lines, lines.count);
    add(&counts->fewest_cache_lines, (elements.count * element + LINE_BYTES - 1) / LINE_BYTES);
}

// As many lanes as fill the banks go together. They need a pass for each dword of the busiest bank.
static void count_passes(wj_traffic *counts, const wj_targets *targets, const uint8_t *lds) {
    unsigned together = PASS_BYTES / (targets->bytes <= 4 ? 4 : targets->bytes <= 8 ? 8 : 16);
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane += together) {
        unit_set dwords;
        unsigned in_bank[BANKS] = {0}, passes = 0;
        find_units(targets, targets->lds & wj_low_bits(together) << lane, (uintptr_t)lds, 4,
                   &dwords);
        for (unsigned i = 0; i < dwords.count; i++) {
            unsigned depth = ++in_bank[dwords.items[i] % BANKS];
            passes = WJ_MAX(passes, depth);
        }
        add(&counts->lds_passes, passes);
        add(&counts->bank_conflicts, passes ? passes - 1 : 0);
    }
}

void wj_count_traffic(const wj_kernel_code *kernel, uint64_t pc, const wj_targets *targets,
                      const uint8_t *lds, bool reads, bool writes) {
    wj_memo_key key = {pc, kernel->descriptor, kernel->version << 16};
    wj_traffic_record *record = wj_memo_find(&records, key);
    if (!record) {
        wj_traffic_record first = {.code = wj_gpu_place(kernel, pc),
                                   .kernel = wj_kernel_text(kernel)};
        record =
            wj_memo_add(&records, key, wj_journal_add(WJ_RECORD_TRAFFIC, &first, sizeof first));
    }
    wj_traffic *counts = &record->counts;
    const struct {
        uint64_t lanes;
        _Atomic uint64_t *read, *written;
    } spaces[] = {{targets->global, &counts->global_read, &counts->global_written},
                  {targets->lds, &counts->lds_read, &counts->lds_written},
                  {targets->scratch, &counts->scratch_read, &counts->scratch_written}};
    for (size_t i = 0; i < WJ_COUNT(spaces); i++) {
        uint64_t bytes = (uint64_t)__builtin_popcountll(spaces[i].lanes) * targets->bytes;
        add(spaces[i].read, reads ? bytes : 0);
        add(spaces[i].written, writes ? bytes : 0);
    }
    if (targets->global)
        count_lines(counts, targets);
    if (targets->lds)
        count_passes(counts, targets, lds);
}
