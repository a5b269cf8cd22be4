#include "backend/cpu/watch/direct_reads.h"

#include "backend/cpu/watch/divergence.h"
#include "backend/cpu/watch/lds_phases.h"

enum { PACKET_BYTES = 64 };

// Every wave reads these, and none may write them.
static bool is_launch_data(const wj_kernel *kernel, uintptr_t host) {
    return host - kernel->host_arguments < kernel->setup.argument_bytes ||
           host - kernel->host_packet < PACKET_BYTES;
}

// Of waves that read the same bytes, only the first and the last would be remembered.
static unsigned find_parts(const wj_wave *wave, const wj_direct_read *read, unsigned first,
                           unsigned end, wj_part_of_read *parts) {
    unsigned count = 0, repeats = 0;
    for (unsigned bit = 1; 2 * bit <= end - first; bit *= 2)
        repeats |= read->steps[__builtin_ctz(bit * wave->lanes)] ? 0 : bit;
    for (unsigned i = first; i < end; i++)
        if (!(i & repeats) || !(~i & repeats))
            parts[count++] = (wj_part_of_read){i, wj_distance_of_wave(read, wave->lanes, i)};
    return count;
}

static void check_global(wj_wave *wave, const wj_step *step, unsigned first, unsigned end) {
    const wj_direct_read *read = wj_at(wave, step->arg[1]);
    wj_group_watch *group = wave->watch->group;
    wj_targets *targets = wave->watch->targets;
    wj_race_access access = {.action = WJ_READS, .pc = wj_pc_of(wave, step), .targets = targets};
    wj_part_of_read parts[WJ_MAX_WAVES];
    unsigned count = find_parts(wave, read, first, end, parts);
    wj_find_direct_targets(read, 0, step->probe.bytes, false, targets);
    if (wj_race_check_reads(&group->race, &access, parts, count))
        return;
    for (unsigned i = first; i < end; i++) {
        wj_find_direct_targets(read, wj_distance_of_wave(read, wave->lanes, i), step->probe.bytes,
                               false, targets);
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
    if (step->probe.kind == WJ_PROBE_LDS_READ)
        wj_watch_direct_lds_read(wave, step, first, end);
    else
        check_global(wave, step, first, end);
}
