#include "backend/cpu/watch/divergence.h"

static void report_divergence(const wj_side sides[2], const char *message) {
    wj_finding finding = {.kind = WJ_FINDING_DIVERGENT_BARRIER, .sides = sides, .side_count = 2};
    if (!wj_is_repeat(&finding))
        wj_report(&finding, "%s", message);
}

static void compare_barriers(wj_wave *const *waves, uint32_t waiting) {
    const wj_wave *first = waves[__builtin_ctz(waiting)];
    WJ_FOR_LANES (index, waiting) {
        if (wj_barrier_of(waves[index]) == wj_barrier_of(first))
            continue;
        report_divergence((wj_side[]){wj_side_of(first, wj_barrier_of(first), "wait", WJ_NOBODY),
                                      wj_side_of(waves[index], wj_barrier_of(waves[index]),
                                                 "wait elsewhere", WJ_NOBODY)},
                          "waves of one workgroup meet at different barriers");
        return;
    }
}

void wj_check_barrier(wj_group_watch *watch, wj_wave *const *waves, uint32_t waiting,
                      uint32_t ended) {
    const wj_wave *first = waves[__builtin_ctz(waiting)];
    compare_barriers(waves, waiting);
    WJ_FOR_LANES (index, ended) {
        const uint64_t *last = watch->waves[index].last_access;
        if (last[0] | last[1])
            watch->deserter = (__typeof__(watch->deserter)){
                {last[0], last[1]}, wj_barrier_of(first), (unsigned)index};
    }
}

// A wave may return early. One that runs the code behind a barrier has gone round it.
void wj_watch_access(wj_wave *wave, uint64_t pc, bool writes) {
    wj_group_watch *watch = wave->watch->group;
    wave->watch->last_access[writes] = pc;
    if (pc != watch->deserter.access[writes] || pc < watch->deserter.barrier)
        return;
    wj_side sides[] = {
        wj_side_of(wave, watch->deserter.barrier, "wait", WJ_NOBODY),
        wj_side_of(wave, pc, writes ? WJ_DESERTERS_WRITE : "read without that wait", WJ_NOBODY)};
    sides[1].wave = (int)watch->deserter.wave;
    watch->deserter.access[0] = watch->deserter.access[1] = 0;
    report_divergence(sides, "only some waves of a workgroup reach a barrier, and the rest go on");
}
