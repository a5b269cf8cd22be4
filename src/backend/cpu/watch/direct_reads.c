#include "backend/cpu/watch/direct_reads.h"

#include "backend/cpu/watch/divergence.h"
#include "backend/cpu/watch/lds_phases.h"

enum { PACKET_BYTES = 64 };

// Every wave reads these, and none may write them.
static bool is_launch_data(const wj_kernel *kernel, uintptr_t host) {
    return host - kernel->host_arguments < kernel->setup.argument_bytes ||
           host - kernel->host_packet < PACKET_BYTES;
}

static void check_global(wj_wave *wave, uint64_t pc, const wj_direct_read *read, wj_makers makers) {
    wj_group_watch *group = wave->watch->group;
    if (wj_race_check_directly(&group->race, pc, read, makers))
        return;
    wj_race_access access = {WJ_READS, pc, wave->watch->targets, .is_direct = true};
    for (unsigned i = makers.first; i < makers.end; i++) {
        wj_find_direct_targets(read, makers, i, false, wave->watch->targets);
        wj_race_check(&group->waves[i].race, &access);
    }
}

void wj_watch_direct_read(wj_wave *wave, const wj_step *step) {
    const wj_direct_read *read = wj_at(wave, step->arg[1]);
    wj_group_watch *group = wave->watch->group;
    unsigned first = wave->watch->race.index;
    unsigned end = step->probe.is_for_all ? wave->kernel->info.waves : first + 1;
    if (is_launch_data(wave->kernel, read->host))
        return;
    if (!step->probe.is_scalar)
        wj_watch_access(wave, wj_pc_of(wave, step), false);
    for (wj_wave_watch *each = group->waves + first; each < group->waves + end; each++) {
        if (!step->probe.is_scalar)
            each->last_access[0] = wj_pc_of(wave, step);
        wj_race_note_access(&each->race);
    }
    wj_makers makers = {(uint8_t)first, (uint8_t)end, (uint8_t)wave->lanes,
                        (uint8_t)step->probe.bytes};
    if (step->probe.kind == WJ_PROBE_LDS_READ)
        wj_watch_direct_lds_read(wave, step, makers);
    else
        check_global(wave, wj_pc_of(wave, step), read, makers);
}
