#include "backend/cpu/engine/waves_apart.h"

#include <stdlib.h>

const wj_program_order *wj_order_of(const wj_kernel *kernel) {
    wj_program_order *known = atomic_load_explicit(&kernel->entry->order, memory_order_acquire);
    if (WJ_LIKELY(known))
        return known;
    wj_program_order *made = wj_find_program_order(&kernel->info.code, kernel->entry->key.pc);
    if (atomic_compare_exchange_strong(&kernel->entry->order, &known, made))
        return made;
    free(made);
    return known;
}

static bool writes_memory(const wj_block *ir) {
    for (unsigned i = 1; i < ir->node_count; i++)
        if (wj_footprint_of(&ir->nodes[i]).writes & ~(1U << WJ_SPACE_SCRATCH))
            return true;
    return false;
}

static const wj_code_block *block_after(wj_code *code, const wj_code_block *block) {
    wj_code_key key = {block->key.pc + block->source.ir.bytes, block->key.mode, block->key.lanes,
                       0};
    return wj_code_find(code, key);
}

// Whether no other code comes in the midst of the loop, and all that it leads to comes after it.
static bool is_left_forwards(const wj_kernel *kernel, const wj_code_block *head, uint64_t end) {
    const wj_program_order *order = wj_order_of(kernel);
    wj_interval loop = {head->key.pc, end}, positions = wj_positions_of(order, loop);
    if (positions.limit - positions.floor != end - loop.floor)
        return false;
    for (const wj_code_block *block = head;; block = block_after(kernel->code, block)) {
        for (unsigned side = 0; side < 2; side++) {
            wj_place next;
            if (wj_successor(&block->source.ir, (int64_t)block->key.pc, side, &next) &&
                wj_position_of(order, (uint64_t)next.offset) < positions.floor)
                return false;
        }
        if (block->key.pc + block->source.ir.bytes >= end)
            return true;
    }
}

static int32_t measure_reading_loop(const wj_kernel *kernel, const wj_code_block *head) {
    enum { LONGEST_LOOP = 8192 };
    int32_t length = 0, offset = 0;
    for (const wj_code_block *block = head; offset < LONGEST_LOOP;
         block = block_after(kernel->code, block)) {
        const wj_block *ir = &block->source.ir;
        int64_t target = offset + (int64_t)ir->exit.target;
        if (ir->exit.kind > WJ_EXIT_BRANCH || target < 0 || ir->exit.mode != head->key.mode ||
            writes_memory(ir) || block->counts_arrivals)
            break;
        offset += (int32_t)ir->bytes;
        length = target ? length : offset;
    }
    return length && is_left_forwards(kernel, head, head->key.pc + (uint64_t)length) ? length : 0;
}

uint64_t wj_reading_loop_end(const wj_kernel *kernel, wj_code_block *head) {
    int32_t bytes = atomic_load_explicit(&head->loop_bytes, memory_order_relaxed);
    if (bytes < 0)
        atomic_store_explicit(&head->loop_bytes, bytes = measure_reading_loop(kernel, head),
                              memory_order_relaxed);
    return bytes ? head->key.pc + (uint64_t)bytes : 0;
}
