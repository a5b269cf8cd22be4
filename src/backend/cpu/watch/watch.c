#include "backend/cpu/watch/watch.h"

#include "backend/cpu/watch/divergence.h"
#include "backend/cpu/watch/shadows.h"
#include "check/init/definedness.h"
#include "check/journal.h"
#include "object/loaded.h"
#include "util/memo.h"
#include "util/pattern.h"

#include <stdlib.h>

static bool is_chosen(const wj_kernel_code *code) {
    const char *patterns = wj_run()->kernels;
    char *name = wj_kernel_name(wj_kernel_symbol(code->memory, code->descriptor));
    char *title = wj_kernel_title(code->memory, code->descriptor);
    bool chosen = wj_matches_any(patterns, name) || wj_matches_any(patterns, title);
    free(name);
    free(title);
    if (chosen)
        wj_journal_note_chosen();
    return chosen;
}

// The init check has to follow every kernel's stores. The supervisor drops the others' reports.
static unsigned choose_watches(const wj_kernel_code *code, uint64_t entry) {
    static wj_memo choices;
    wj_memo_key key = {code->descriptor, code->version, 0};
    unsigned *known = wj_memo_find(&choices, key), watches = wj_run()->watches;
    if (known)
        return *known;
    if (*wj_run()->kernels && !is_chosen(code))
        watches &= WJ_CHECK_INIT;
    if (watches & WJ_CHECK_WAITCNT && wj_leaves_lds_writes_pending(code, entry))
        watches |= WJ_WATCH_LDS_WRITES;
    known = wj_allocate(1, sizeof *known);
    *known = watches;
    wj_memo_add(&choices, key, known);
    return watches;
}

void wj_watch_launch(wj_kernel *kernel, uint64_t entry) {
    const wj_launch *launch = &kernel->launch;
    kernel->watches = wj_run_watches(~0U) ? choose_watches(&kernel->info.code, entry) : 0;
    kernel->attended = kernel->watches & (WJ_WATCHES_OF_ACCESSES | WJ_CHECK_INIT);
    // The host may have written them straight into device memory.
    wj_mark_defined(launch->arguments, wj_readable_argument_bytes(kernel));
    if (!(kernel->watches & WJ_CHECK_RACE))
        return;
    wj_address_map *memory = kernel->info.code.memory;
    kernel->host_arguments =
        (uintptr_t)wj_address_map_translate(memory, launch->arguments, 1, false);
    kernel->host_packet = (uintptr_t)wj_address_map_translate(memory, launch->packet, 1, false);
    kernel->ordered = wj_race_start_kernel(&(wj_ordered_kernel){.code = kernel->info.code,
                                                                .entry = entry,
                                                                .queue = launch->queue,
                                                                .horizon = launch->horizon,
                                                                .waves = kernel->info.waves});
}

void wj_watch_workgroup(wj_group_watch *watch, const wj_kernel *kernel, uint64_t index,
                        const uint8_t *lds) {
    uint32_t lds_bytes = kernel->info.lds_bytes;
    watch->deserter.access[0] = watch->deserter.access[1] = 0;
    watch->waiting = (wj_waiting_reads){.reads = watch->waiting.reads};
    free(watch->lds_writes);
    watch->lds_writes =
        kernel->watches & WJ_WATCH_LDS_WRITES ? wj_lds_writes_create(lds, lds_bytes) : NULL;
    if (kernel->ordered)
        wj_race_start_group(&watch->race, kernel->ordered, index, lds, lds_bytes);
    if (kernel->watches & WJ_CHECK_INIT)
        wj_shadow_workgroup(watch, lds_bytes);
}

void wj_watch_slice(wj_group_watch **place, struct wj_runner_watch **runner,
                    const wj_kernel *kernel) {
    if (!*place)
        *place = wj_allocate(1, sizeof **place);
    wj_group_watch *watch = *place;
    if (!*runner) {
        *runner =
            wj_allocate_aligned(_Alignof(struct wj_runner_watch), sizeof **runner, "the checkers");
        memset(*runner, 0, sizeof **runner);
    }
    watch->runner = *runner;
    for (unsigned i = 0; i < kernel->info.waves; i++)
        watch->waves[i].targets = &(*runner)->targets;
    if (kernel->watches & WJ_CHECK_INIT)
        wj_attach_shadows((*runner)->shadows);
}

void wj_watch_wave(wj_group_watch *watch, wj_wave *wave) {
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX];
    wj_wave_watch *own = wave->watch = &watch->waves[index];
    own->group = watch;
    own->race = (wj_race_wave){.group = &watch->race, .index = index};
    own->last_access[0] = own->last_access[1] = own->origin.pc = 0;
    if (wave->kernel->watches & WJ_CHECK_INIT)
        wj_shadow_wave(wave);
}

void wj_watch_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended) {
    if (watch->lds_writes)
        wj_lds_writes_barrier(watch->lds_writes);
    const wj_wave *first = waiting ? waves[__builtin_ctz(waiting)] : NULL;
    wj_race_barrier(&watch->race);
    watch->waiting.count = 0;
    watch->waiting.is_written = false;
    if (first && first->kernel->ordered)
        wj_check_barrier(watch, waves, waiting, ended);
}

void wj_group_watch_free(wj_group_watch *watch) {
    if (!watch)
        return;
    for (unsigned i = 0; i < WJ_MAX_WAVES; i++)
        free(watch->waves[i].scratch_shadow);
    free(watch->race.lds_stamps);
    free(watch->waiting.reads);
    free(watch->lds_writes);
    free(watch->lds_shadow);
    free(watch);
}
