#include "gpu/context_save.h"

#include "exec/scratch_slots.h"
#include "gpu/saved_wave.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

enum { LEADING_WORDS = 2, SCRATCH_SIZE_SHIFT = 12 };

typedef struct wj_saved_waves {
    const wj_queue *queue;
    const wj_dispatch *dispatch; // That is being visited.
    wj_saved_wave *list;
    size_t count;
    bool shows_scratch;
    wj_queue_header header; // As it was before that.
} saved_waves;

static void add_workgroup(void *context, wj_wave *const *waves, unsigned count) {
    saved_waves *all = context;
    uint64_t packet = (all->dispatch->launch.packet - all->queue->ring_address) / sizeof(wj_packet);
    all->list = wj_reallocate(all->list, all->count + count, sizeof *all->list);
    for (unsigned i = 0; i < count; i++)
        all->list[all->count++] = (wj_saved_wave){waves[i], &all->dispatch->info, (uint32_t)packet,
                                                  i == 0,   i == count - 1,       NULL};
}

// Saves as many whole workgroups as one chiplet's area holds, and gives the first wave that is
// left.
static wj_saved_wave *fill_area(const wj_queue *queue, uint8_t *area, wj_saved_wave *first,
                                const wj_saved_wave *end) {
    const wj_context_layout *layout = wj_context_layout_of(queue->gpu->config.target);
    const wj_queue_config *config = &queue->config;
    wj_save_area_header *header = (wj_save_area_header *)area;
    wj_saved_wave *left = first;
    size_t words = LEADING_WORDS, bytes = 0;
    header->control_stack_bytes = header->wave_bytes = 0;
    for (wj_saved_wave *each = first; each < end; each++) {
        words += 1 + (each->is_first ? layout->state_words : 0);
        bytes += wj_saved_bytes(each);
        if (sizeof *header + words * sizeof(uint32_t) > config->control_stack_bytes ||
            bytes > config->save_area_bytes - config->control_stack_bytes)
            break;
        if (each->is_last) {
            left = each + 1;
            header->control_stack_bytes = (uint32_t)(words * sizeof(uint32_t));
            header->wave_bytes = (uint32_t)bytes;
        }
    }
    header->control_stack = config->control_stack_bytes - header->control_stack_bytes;
    header->waves_end = config->control_stack_bytes + header->wave_bytes;
    uint32_t *word = memset(area + header->control_stack, 0, header->control_stack_bytes);
    uint8_t *top = area + header->waves_end;
    word += LEADING_WORDS;
    for (wj_saved_wave *each = first; each < left; top -= wj_saved_bytes(each++)) {
        if (each->is_first) {
            *word = wj_state_word(each);
            word += layout->state_words;
        }
        each->end = top;
        *word++ = wj_save_wave(each);
    }
    return left;
}

// A debugger looks for scratch where the runtime would have put it.
static void show_scratch(wj_queue *queue, saved_waves *all) {
    all->shows_scratch = all->count && queue->header && wj_scratch_slots_base();
    if (!all->shows_scratch)
        return;
    uint32_t size = WJ_SCRATCH_SLOT_BYTES / wj_facts[queue->gpu->config.target].scratch_size_unit;
    memcpy(&all->header, queue->header, sizeof all->header);
    queue->header->scratch_size = size << SCRATCH_SIZE_SHIFT;
    queue->header->scratch_address = wj_scratch_slots_base();
    queue->header->scratch_bytes = 0; // How far apart the chiplets' are.
}

bool wj_save_context(wj_queue *queue) {
    const wj_queue_config *config = &queue->config;
    const wj_gpu_config *gpu = &queue->gpu->config;
    uint8_t *area = wj_address_map_translate(
        gpu->memory, config->save_area, (uint64_t)config->save_area_bytes * gpu->chiplets, true);
    if (!area || (config->save_area | config->save_area_bytes | config->control_stack_bytes) % 8 ||
        config->control_stack_bytes < sizeof(wj_save_area_header) ||
        config->control_stack_bytes > config->save_area_bytes) {
        wj_log("a debugger cannot see queue %u, which has no valid area to save waves in",
               config->id);
        return false;
    }
    saved_waves *all = queue->saved = wj_allocate(1, sizeof *all);
    all->queue = queue;
    wj_queued_dispatch *each;
    TAILQ_FOREACH(each, &queue->dispatches, link) {
        all->dispatch = &each->dispatch;
        if (each->backend->visit && !each->is_cancelled)
            each->backend->visit(&each->dispatch, add_workgroup, all);
    }
    wj_saved_wave *left = all->list, *end = all->list + all->count;
    for (size_t chiplet = 0; chiplet < gpu->chiplets; chiplet++)
        left = fill_area(queue, area + chiplet * config->save_area_bytes, left, end);
    all->count = (size_t)(left - all->list);
    show_scratch(queue, all);
    if (left < end)
        wj_log("a debugger cannot see queue %u, whose waves do not fit in its save area",
               config->id);
    return left == end;
}

void wj_restore_context(wj_queue *queue) {
    saved_waves *all = queue->saved;
    if (!all)
        return;
    for (size_t i = 0; i < all->count; i++)
        wj_restore_wave(&all->list[i]);
    if (all->shows_scratch && queue->header->scratch_address == wj_scratch_slots_base()) {
        queue->header->scratch_size = all->header.scratch_size;
        queue->header->scratch_address = all->header.scratch_address;
        queue->header->scratch_bytes = all->header.scratch_bytes;
    }
    free(all->list);
    free(all);
    queue->saved = NULL;
}
