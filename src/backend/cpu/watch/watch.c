#include "backend/cpu/watch/watch.h"

#include "backend/cpu/watch/divergence.h"
#include "backend/cpu/watch/lds_phases.h"
#include "backend/cpu/watch/shadows.h"
#include "check/fetch.h"
#include "check/init/definedness.h"
#include "check/journal.h"
#include "check/looks/lines.h"
#include "check/looks/looks.h"
#include "check/memory/neighbours.h"
#include "check/memory/private_arrays.h"
#include "check/places.h"
#include "check/race/guards.h"
#include "check/race/unwritten.h"
#include "check/source_lines.h"
#include "object/loaded.h"
#include "protocol/settings.h"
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

// What the code itself asks for.
static unsigned study(wj_kernel_info info, uint64_t entry, unsigned watches, bool has_private) {
    static wj_memo studies;
    wj_memo_key key = {info.code.descriptor, info.code.identity, info.vgprs};
    unsigned *known = wj_memo_find(&studies, key);
    if (known)
        return *known;
    known = wj_allocate(1, sizeof *known);
    info.code.follows_global = info.spans_units;
    if (watches & WJ_CHECK_WAITCNT && wj_leaves_accesses_in_flight(&info.code, entry))
        *known |= WJ_WATCH_IN_FLIGHT;
    if (watches & WJ_CHECK_HAZARD && wj_may_have_hazards(&info, entry))
        *known |= WJ_WATCH_SUSPECTS;
    if (watches & WJ_CHECK_MEMORY && wj_find_bounds(&info.code, entry))
        *known |= WJ_WATCH_BOUNDS;
    if (watches & WJ_CHECK_MEMORY && has_private && wj_find_private_arrays(&info.code, entry))
        *known |= WJ_WATCH_BOUNDS;
    return *(unsigned *)wj_memo_add(&studies, key, known);
}

typedef struct {
    unsigned watches;
    unsigned lines; // Of --print-at.
    uint64_t identity;
} choice;

// The init check has to follow every kernel's stores. The supervisor drops the others' reports.
static const choice *choose_watches(const wj_kernel *kernel, uint64_t entry) {
    static wj_memo choices;
    wj_kernel_info info = kernel->info;
    wj_memo_key key = {info.code.descriptor, info.code.version, 0};
    choice *made = wj_memo_find(&choices, key);
    if (made)
        return made;
    made = wj_allocate(1, sizeof *made);
    made->identity = info.code.identity = wj_code_identity(&info.code, entry);
    made->watches = wj_run()->watches;
    if (*wj_run()->kernels && !is_chosen(&info.code))
        made->watches &= WJ_CHECK_INIT | WJ_WATCH_COVERAGE;
    else
        made->watches |= study(info, entry, made->watches, kernel->setup.private_bytes);
    if (made->watches & WJ_WATCH_LINES)
        made->lines = wj_find_printed_lines(&info.code);
    return wj_memo_add(&choices, key, made);
}

// Printing is slow, so it stops when there is no more to print.
static unsigned watches_still_wanted(const choice *chosen) {
    WJ_FOR_LANES (line, chosen->lines)
        if (!wj_has_shown_enough((unsigned)line))
            return chosen->watches;
    return chosen->watches & ~(unsigned)WJ_WATCH_LINES;
}

// Variables in private memory are found from the calls. Those in registers are right only if each
// instruction runs by itself, which a user of the interpreter can afford.
void wj_watch_variables(wj_kernel *kernel) {
    bool interprets = wj_settings()->engine == WJ_ENGINE_INTERPRETER;
    if ((kernel->setup.private_bytes || interprets || kernel->watches & WJ_STEPWISE_WATCHES) &&
        wj_has_variables(&kernel->info.code))
        kernel->watches |= WJ_WATCH_CALLS | (interprets ? WJ_WATCH_REGISTERS : 0);
    kernel->info.code.keeps_registers = kernel->watches & WJ_STEPWISE_WATCHES;
}

void wj_watch_launch(wj_kernel *kernel, uint64_t entry) {
    const wj_launch *launch = &kernel->launch;
    wj_kernel_code *code = &kernel->info.code;
    if (!wj_run_watches(~0U) || (launch->work && launch->work->mark.kind > WJ_MARK_FLAG))
        return;
    const choice *chosen = choose_watches(kernel, entry);
    kernel->watches = watches_still_wanted(chosen);
    kernel->attended =
        kernel->watches & (WJ_WATCHES_OF_ACCESSES | WJ_CHECK_INIT | WJ_WATCH_SUSPECTS);
    code->identity = chosen->identity;
    code->follows_global = kernel->info.spans_units && kernel->watches & WJ_WATCH_IN_FLIGHT;
    code->launched_by = launch->work ? launch->work->stack : NULL;
    // The host may have written them straight into device memory.
    wj_mark_defined(launch->arguments, wj_readable_argument_bytes(kernel));
    if (!(kernel->watches & WJ_CHECK_RACE))
        return;
    kernel->host_arguments =
        (uintptr_t)wj_address_map_translate(code->memory, launch->arguments, 1, false);
    kernel->host_packet =
        (uintptr_t)wj_address_map_translate(code->memory, launch->packet, 1, false);
    kernel->ordered = wj_race_start_kernel(code, entry, kernel->info.waves, launch->work);
}

// The host's memory that it has used is taken to be what its arguments point into.
void wj_watch_end(wj_kernel *kernel) {
    enum { UNDECLARED_BYTES = 128 }; // ROCr's copy kernels do not say how many they take.
    size_t count = 0, bytes = kernel->setup.argument_bytes ?: UNDECLARED_BYTES;
    const uint32_t *words =
        wj_has_guarded_allocations()
            ? wj_code_words(kernel->info.code.memory, kernel->launch.arguments, &count)
            : NULL;
    for (size_t i = 0; i + 1 < WJ_MIN(count, bytes / 4); i += 2) {
        wj_region region;
        uint64_t address = wj_read64(words + i);
        if (wj_address_map_find(kernel->info.code.memory, address, &region))
            wj_guard_after(kernel->ordered, (uintptr_t)region.host + (address - region.base),
                           UINT64_MAX);
    }
    kernel->launch.work->acquired = kernel->ordered->work.acquired;
    wj_order_end(kernel->ordered);
}

void wj_watch_workgroup(wj_group_watch *watch, const wj_kernel *kernel, uint64_t index,
                        const uint8_t *lds) {
    uint32_t lds_bytes = kernel->info.lds_bytes;
    watch->deserter.access[0] = watch->deserter.access[1] = 0;
    watch->phase = (wj_lds_phase){.log = watch->phase.log};
    watch->passed_nans.count = 0;
    if (kernel->watches & WJ_WATCH_IN_FLIGHT) {
        watch->in_flight = watch->in_flight ? watch->in_flight : wj_in_flight_create();
        wj_in_flight_start(watch->in_flight, lds);
    }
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
    if (kernel->ordered && !(*runner)->reader)
        (*runner)->reader = wj_add_reader();
    watch->runner = *runner;
    watch->race.reader = (*runner)->reader;
    for (unsigned i = 0; i < kernel->info.waves; i++)
        watch->waves[i].targets = &(*runner)->targets;
    if (kernel->watches & WJ_CHECK_INIT)
        wj_attach_shadows((*runner)->shadows);
}

void wj_watch_wave(wj_group_watch *watch, wj_wave *wave) {
    unsigned index = wave->scalars[WJ_SREG_WAVE_INDEX];
    wj_wave_watch *own = wave->watch = &watch->waves[index];
    own->group = watch;
    own->race = (wj_race_wave){.group = &watch->race, .index = index, .calls = &wave->calls};
    own->trail = (wj_trail){0};
    if (wave->kernel->watches & WJ_CHECK_NAN)
        own->nans = wj_nan_start(own->nans, &watch->passed_nans);
    own->last_access[0] = own->last_access[1] = own->origin.pc = 0;
    if (wave->kernel->watches & WJ_CHECK_INIT)
        wj_shadow_wave(wave);
}

void wj_pass_barrier(wj_group_watch *watch, const wj_kernel *kernel) {
    wj_race_barrier(&watch->race);
    wj_start_phase(&watch->phase);
    for (unsigned i = 0; i < kernel->info.waves; i++)
        watch->waves[i].last_access[0] = watch->waves[i].last_access[1] = 0;
}

void wj_watch_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended) {
    const wj_wave *first = waiting ? waves[__builtin_ctz(waiting)] : NULL;
    if (waves[0]->kernel->watches & WJ_WATCH_IN_FLIGHT)
        wj_in_flight_barrier(watch->in_flight);
    if (first && first->kernel->ordered)
        wj_check_barrier(watch, waves, waiting, ended);
    wj_pass_barrier(watch, waves[0]->kernel);
}

void wj_group_watch_free(wj_group_watch *watch) {
    if (!watch)
        return;
    for (unsigned i = 0; i < WJ_MAX_WAVES; i++) {
        free(watch->waves[i].scratch_shadow);
        wj_nan_free(watch->waves[i].nans);
    }
    free(watch->race.lds_stamps);
    free(watch->phase.log);
    free(watch->in_flight);
    free(watch->lds_shadow_room);
    free(watch);
}
